"""Gives each simulated model words of its own for the same answer. They are the same each time that it is asked."""

import random
import re

OPENERS = ("", "", "", "Right, ", "Well, ", "Okay, ", "So, ", "Now, ")
ALIKE = (
    ("That is", "That's"),
    ("It is", "It's"),
    ("it is", "it's"),
    ("There are", "You'll find there are"),
    ("cannot", "can't"),
    ("do not", "don't"),
    ("does not", "doesn't"),
    ("Thank you", "Thanks", "Many thanks"),
    ("I'd be glad to", "I'd be happy to", "I can certainly"),
    ("I'm afraid", "unfortunately", "sadly"),
    ("Let me check", "I'll have a look", "Let me look"),
    ("One moment", "Just a second", "Bear with me"),
    ("Shall I", "Should I", "Can I"),
    ("anything else", "anything more"),
    ("at no charge", "for free", "free of charge"),
    ("usually", "normally", "typically"),
    ("probably", "most likely"),
    ("mostly", "mainly", "largely"),
    ("slightly", "a touch"),
    ("small", "little", "tiny"),
    ("quickly", "fast", "rapidly"),
    ("far more", "much more"),
    (", so", ", and so", ", which is why"),
    (", but", ", though", ", yet"),
    ("only", "just"),
)
# A sentence's first word loses its capital after an opener, unless it is one of these.
_KEEPS_ITS_CAPITAL = re.compile(r"I\b|[A-Z]{2}")
_CHOICES = {phrases[0]: phrases for phrases in ALIKE}
_ANY_PHRASE = re.compile("|".join(rf"\b{re.escape(phrase)}\b" for phrase in _CHOICES))


def reworded(text: str, model: str) -> str:
    chance = random.Random(f"{model}:{text}")
    text = _ANY_PHRASE.sub(lambda found: chance.choice(_CHOICES[found[0]]), text)
    opener = chance.choice(OPENERS)
    if not (opener and text):
        return text
    if _KEEPS_ITS_CAPITAL.match(text):
        return opener + text
    return opener + text[0].lower() + text[1:]
