"""The built-in questions, each with the answer that simulated models give."""

BRIEFLY = "Answer in two or three sentences."

QUESTIONS = {
    "Why is the sky blue?": (
        "Sunlight is a mix of colours, and the molecules of the air scatter its short blue waves far more "
        "than its long red ones. That scattered blue reaches your eyes from every direction. At sunset the "
        "light crosses so much air that mostly reds and oranges are left."
    ),
    "What makes bread rise?": (
        "Yeast feeds on the sugars in flour and gives off carbon dioxide. Kneading builds a stretchy net of "
        "gluten that traps the gas in thousands of small bubbles. In the oven they swell once more, and then "
        "the heat sets the crumb around them."
    ),
    "How does a compass find north?": (
        "Its needle is a small magnet that is free to turn. Molten iron moving in the Earth's core makes a "
        "magnetic field, and the needle lines up with it. It points to magnetic north, which lies some way "
        "from the pole on the map and drifts a little each year."
    ),
    "Why do we have leap years?": (
        "The Earth takes about 365 and a quarter days to go round the Sun. Without an extra day every fourth "
        "year, the calendar would slide against the seasons. The quarter is slightly too much, so three leap "
        "days are dropped every four centuries."
    ),
    "What is a hash table good for?": (
        "It finds a value by its key in about the same time however many it holds. A hash function turns the "
        "key into a position in an array, so there is no searching. That makes it the usual choice for "
        "caches, counters and indexes where order does not matter."
    ),
    "Why does ice float?": (
        "When water freezes, its molecules lock into an open lattice that takes up more room than the liquid "
        "did. Ice is therefore about nine per cent less dense, and it rides on top. That is why lakes freeze "
        "from the surface down and fish last the winter."
    ),
    "How do bees tell each other where flowers are?": (
        "A forager dances on the comb, running a figure of eight and waggling along its middle. The angle of "
        "the run gives the direction relative to the Sun, and its length gives the distance. The scent on "
        "her body tells the others what to look for."
    ),
    "What causes the tides?": (
        "The Moon pulls harder on the near side of the Earth than on the far side, which stretches the oceans "
        "into two bulges. Most coasts pass through both each day. The Sun adds a weaker pull, so tides are "
        "highest when the two line up."
    ),
    "Why do onions make people cry?": (
        "Cutting breaks the cells, and their enzymes turn sulphur compounds into a stinging vapour. When it "
        "reaches your eyes, they make tears to wash it away. A sharp knife and a chilled onion both mean "
        "less of it in the air."
    ),
    "How does a fridge stay cold?": (
        "A fluid boils in pipes inside the cabinet and soaks up heat as it does. A compressor then squeezes "
        "the vapour, which turns back to liquid in the coils outside and lets that heat go. The fridge "
        "makes no cold; it only carries warmth out into the kitchen."
    ),
    "What is compound interest?": (
        "It is interest paid on earlier interest as well as on the sum you started with. Each year's gain is "
        "a little larger than the last, so growth speeds up over time. At seven per cent a year, money "
        "doubles in about a decade."
    ),
    "Why do leaves change colour in autumn?": (
        "As the days shorten, trees break down their green chlorophyll and store what they can for spring. "
        "That uncovers yellows and oranges that were there all summer. Some trees also make fresh red "
        "pigments, most of all after bright days and cold nights."
    ),
    "How do noise-cancelling headphones work?": (
        "Small microphones listen to the sound around you, and the speakers play its mirror image. Where one "
        "wave rises the other falls, so the two cancel at your ear. It works best on steady, low sounds such "
        "as the drone of an engine."
    ),
    "Why does thunder come after lightning?": (
        "Both happen at once, but light reaches you almost instantly while sound needs about three seconds "
        "for each kilometre. Count the gap and you know how far away the storm is. The rumble lasts because "
        "parts of the bolt are further off than others."
    ),
    "What does a database index do?": (
        "It keeps a sorted copy of some columns, with pointers back to their rows. A query can then jump to "
        "the rows it needs rather than read the whole table. The price is extra space and slightly slower "
        "writes, as each one must update the index too."
    ),
    "Why is the sea salty?": (
        "Rain slowly dissolves minerals out of rock, and rivers carry them to the sea. The water evaporates "
        "and goes round again, but the salts stay behind. Over a very long time they have built up to about "
        "thirty-five grams in every litre."
    ),
    "How does soap remove grease?": (
        "One end of a soap molecule clings to water and the other clings to oil. They crowd round a speck of "
        "grease with their oily ends inward and lift it off as a tiny droplet. Rinsing then carries the "
        "droplets away."
    ),
    "Why do stars twinkle?": (
        "Their light passes through shifting layers of warm and cool air, each of which bends it a little. A "
        "star is only a point, so it seems to dance and flicker. Planets are tiny discs, and their flickers "
        "average out into a steady shine."
    ),
    "What keeps a satellite in orbit?": (
        "It is falling all the time, but it also moves sideways so fast that the ground curves away beneath "
        "it. Gravity bends its path into a loop rather than pulling it down. With almost no air to slow it, "
        "it needs no engine to keep going."
    ),
    "Why does a guitar have a hollow body?": (
        "A string alone moves too little air to be heard well. The bridge passes its shaking to a thin wooden "
        "top, which moves far more. The air inside resonates too, and gives the low notes their warmth."
    ),
}
