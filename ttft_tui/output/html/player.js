"use strict";
// Outside text only ever goes in through textContent.
const data = JSON.parse(document.getElementById("data").textContent);
const $ = (id) => document.getElementById(id);

let place = 0; // in data.rounds
let panes = [];
let now = 0;
let length = 0;
let lastFrame = null;
let playing = false;
let blind = null; // {rounds, picks} during a blind test

function make(tag, className, text, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.textContent = text;
  element.append(...children);
  return element;
}

function shuffled(items) {
  return items.map((item) => [Math.random(), item]).sort((a, b) => a[0] - b[0]).map((pair) => pair[1]);
}

function masked(text) {
  return blind ? text.replace(new RegExp(data.giveaways, "gi"), (name) => "▒".repeat(name.length)) : text;
}

function makePane(request, index) {
  const pane = {
    request,
    // Masked whole, as a name may be spread over several chunks.
    texts: [0, 1].map((kind) => masked(request.chunks.filter((c) => c[1] === kind).map((c) => c[2]).join(""))),
    time: make("b", "", ""),
    caption: make("span", "muted", ""),
    thoughts: make("div", "thoughts", ""),
    answer: make("div", "answer", ""),
    problem: make("div", "bad", ""),
    bars: [0, 1, 2].map(() => make("i", "", "")),
  };
  pane.reply = make("div", "reply", "", pane.thoughts, pane.answer, pane.problem);
  const title = make("h3", "", blind ? String.fromCharCode(65 + index) : data.lanes[request.lane]);
  pane.element = make("article", "pane", "", title);
  pane.element.style.setProperty("--color", blind ? "var(--text)" : `var(--s${request.lane % 8})`);
  if (blind) {
    const pick = make("button", "pick", "Felt faster");
    pick.onclick = () => choose(request);
    pane.element.append(pane.reply, pick);
  } else {
    const clock = make("div", "clock", "", pane.time, pane.caption);
    pane.element.append(clock, pane.reply, make("div", "track", "", ...pane.bars));
  }
  return pane;
}

function write(element, text, scroller) {
  if (element.textContent === text) return;
  element.textContent = text;
  if (scroller) scroller.scrollTop = scroller.scrollHeight;
}

function drawPane(pane) {
  const { request } = pane;
  const view = $("view").value;
  const ended = now >= request.end;
  const elapsed = Math.min(now, request.end);
  const shown = [0, 0];
  for (const [at, kind, text] of request.chunks) if (at <= now) shown[kind] += text.length;
  const answering = request.first_answer !== null && request.first_answer <= now;
  const visible = view === "buffered" ? ended : answering;
  write(pane.thoughts, view === "reasoning" ? pane.texts[1].slice(0, shown[1]).trim() : "", pane.reply);
  write(pane.answer, visible ? pane.texts[0].slice(0, shown[0]).trim() : "", pane.reply);
  write(pane.problem, ended ? request.error : "", pane.reply);
  pane.answer.classList.toggle("placeholder", view === "placeholder" && !answering && !ended);

  const metric = data.timed[view];
  const frozen = request[metric] !== null && request[metric] <= now;
  const ms = frozen ? request[metric] : elapsed;
  write(pane.time, `${(ms / 1000).toFixed(frozen && ms < 100 ? 3 : 2)} s`);
  write(pane.caption, ended && request.status ? request.status : frozen ? data.metrics[metric] : ended ? "" : "waiting");
  pane.time.classList.toggle("frozen", frozen);
  const marks = [0, request.ttft ?? Infinity, request.first_answer ?? Infinity, Infinity].map((at) => Math.min(at, elapsed));
  pane.bars.forEach((bar, i) => (bar.style.width = `${(100 * (marks[i + 1] - marks[i])) / length}%`));
}

function draw() {
  panes.forEach(drawPane);
  $("seek").value = now;
  write($("play"), playing ? "Pause" : now >= length ? "Again" : "Play");
}

function frame(time) {
  if (playing && lastFrame !== null) now = Math.min(length, now + (time - lastFrame) * (blind ? 1 : $("speed").value));
  playing = playing && now < length;
  lastFrame = playing ? time : null;
  draw();
  if (playing) requestAnimationFrame(frame);
}

function play() {
  if (now >= length) now = 0;
  if (!playing && lastFrame === null) requestAnimationFrame(frame);
  playing = true;
}

function load(requests) {
  panes = requests.map(makePane);
  $("panes").replaceChildren(...panes.map((pane) => pane.element));
  $("prompt").textContent = masked(requests[0].prompt);
  $("seek").max = length = Math.max(1, ...requests.map((request) => request.end));
  now = 0;
}

function showRound(index, start = true) {
  place = (index + data.rounds.length) % data.rounds.length;
  load(data.rounds[place].requests);
  const sampled = data.rounds.length < data.total ? ` (${data.rounds.length} are in this page)` : "";
  $("round").textContent = `round ${data.rounds[place].number} of ${data.total}${sampled}`;
  for (const name in data.jumps) $(name).setAttribute("aria-pressed", data.jumps[name] === place);
  if (start) play();
  else now = length;
  draw();
}

function blindRounds() {
  const whole = data.rounds.map((round) => round.requests.filter((request) => !request.status));
  return whole.filter((requests) => requests.length > 1);
}

function setMode(mode) {
  document.body.classList.toggle("blind", mode === "blind");
  for (const id of ["panes", "prompt", "transport", "rounds"]) $(id).hidden = mode === "reveal";
  $("reveal").hidden = mode !== "reveal";
  $("tie").hidden = mode !== "blind";
  $("blind").textContent = { blind: "Reveal", reveal: "Back to the player", player: "Blind test" }[mode];
  $("heading").textContent = mode === "reveal" ? "What you picked" : "Feel it";
}

function deal() {
  $("heading").textContent = `Which feels faster? ${blind.picks.length + 1} of ${blind.rounds.length}`;
  load(shuffled(blind.rounds[blind.picks.length]));
  play();
  draw();
}

function choose(request) {
  blind.picks.push(request);
  if (blind.picks.length < blind.rounds.length) deal();
  else reveal();
}

function reveal() {
  const picks = blind.picks.map((request, i) => [request, blind.rounds[i]]).filter(([request]) => request);
  const row = (name, count) => {
    const meter = Object.assign(make("meter", "", ""), { max: picks.length || 1, value: count });
    return make("p", "", "", make("span", "", name), meter, make("span", "", `${count}/${picks.length}`));
  };
  const led = (metric) => ([mine, all]) => mine[metric] !== null && all.every((other) => mine[metric] <= (other[metric] ?? Infinity));
  $("reveal").replaceChildren(
    make("h3", "", "Felt faster"),
    ...data.lanes.map((name, lane) => row(name, picks.filter(([request]) => request.lane === lane).length)),
    make("h3", "", "The pane you picked was also the fastest by"),
    ...Object.entries(data.metrics).map(([metric, words]) => row(words, picks.filter(led(metric)).length)),
  );
  blind = null;
  playing = false;
  setMode("reveal");
}

function toggleBlind() {
  if (blind && blind.picks.length) return reveal();
  blind = blind || !$("reveal").hidden ? null : { rounds: shuffled(blindRounds()), picks: [] };
  setMode(blind ? "blind" : "player");
  if (blind) deal();
  else showRound(place, false);
}

if (data) {
  for (const [name, index] of Object.entries(data.jumps)) {
    $("rounds").append(Object.assign(make("button", "", name), { id: name, onclick: () => showRound(index) }));
  }
  $("play").onclick = () => (playing ? (playing = false) : play());
  $("seek").oninput = () => { now = Number($("seek").value); playing = false; draw(); };
  $("view").onchange = () => { now = 0; play(); };
  $("back").onclick = () => showRound(place - 1);
  $("on").onclick = () => showRound(place + 1);
  $("tie").onclick = () => choose(null);
  $("blind").onclick = toggleBlind;
  $("blind").hidden = !blindRounds().length;
  $("player").hidden = false;
  showRound(data.jumps.median ?? 0, !matchMedia("(prefers-reduced-motion: reduce)").matches);
}
