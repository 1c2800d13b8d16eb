"use strict";
// The page's player. It replays a round at its true pace, and runs the blind test.
// Times are in milliseconds. Outside text only ever goes in through textContent.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent); // see player_data.py; null if there is nothing to play

// A chunk is [time, kind, text]. Its kind is an answer, reasoning, a tool call or a tool's result.
const REASONING = 1;
const CLASS_OF_KIND = ["said", "thoughts", "call", "result"];
// A shorter gap between two sentences passes for a breath.
const SHORTEST_SILENCE_MS = 100;
const SERIES_COLORS = 8;
// A stopwatch that stopped sooner than this shows thousandths of a second.
const THOUSANDTHS_UNDER_MS = 100;
const JUMP_LABELS = { median: "typical", p95: "slow", worst: "slowest" };
const BLIND_BUTTON_LABELS = { player: "Blind test", blind: "Reveal", reveal: "Back to the player" };

let mode = "player"; // or "blind" or "reveal"
let roundIndex = 0; // in data.rounds
let panes = [];
let now = 0;
let duration = 0;
let playing = false;
let lastFrameTime = null; // null unless frames are running
let blindTest = null; // {rounds, picks} during one. Each round is in the order of its letters.
// A pick is a request, or null for "can't tell".

// Elements

function make(tag, properties = {}, children = []) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Writing the same text again would drop the reader's selection. Returns whether the text changed.
function write(element, text) {
  if (element.textContent === text) return false;
  element.textContent = text;
  return true;
}

// The second click of a double click would act on what the first brought up, unseen.
function onSingleClick(act) {
  return (event) => {
    if (event.detail <= 1) act();
  };
}

// Panes

function masked(text) {
  if (!blindTest) return text;
  return text.replace(new RegExp(data.giveaways, "gi"), (name) => "▒".repeat(name.length));
}

// A block for each run of chunks of one kind. Its text is masked whole, as a name may be spread over several.
function blocksOf(request) {
  const blocks = [];
  for (const [at, kind, piece] of request.chunks) {
    if (blocks.at(-1)?.kind !== kind) blocks.push({ kind, pieces: [] });
    blocks.at(-1).pieces.push({ at, piece });
  }
  return blocks.map((block) => ({
    ...block,
    text: masked(block.pieces.map(({ piece }) => piece).join("")),
    element: make("div", { className: CLASS_OF_KIND[block.kind] }),
  }));
}

function showSeconds(ms, decimals = 2) {
  return `${(ms / 1000).toFixed(decimals)} s`;
}

function makeQuestion(request, withWait) {
  const wait = withWait && request[data.budgeted] !== null ? showSeconds(request[data.budgeted]) : "";
  const words = make("span", { textContent: `${request.turn}. ${request.prompt}` });
  return make("div", { className: "asked" }, [words, make("b", { textContent: wait })]);
}

// The earlier turns of the request's conversation, and then its own question. A blind test shows one turn alone.
function makeHistory(request) {
  if (request.conversation === null || blindTest) return [];
  const isEarlier = (other) =>
    other.lane === request.lane && other.conversation === request.conversation && other.turn < request.turn;
  const elements = [];
  for (const earlier of data.rounds.flatMap((round) => round.requests).filter(isEarlier)) {
    elements.push(makeQuestion(earlier, true));
    for (const block of blocksOf(earlier).filter(({ kind }) => kind !== REASONING)) {
      write(block.element, block.text.trim());
      elements.push(block.element);
    }
    elements.push(make("div", { className: "bad", textContent: earlier.unusable }));
  }
  return [...elements, makeQuestion(request, false)];
}

function makeSentence(utterance) {
  const parts = { silence: make("div", { className: "silence" }), heard: make("span"), rest: make("span") };
  parts.rest.className = "muted";
  const line = make("div", { className: "sentence" }, [parts.heard, parts.rest]);
  return { ...utterance, ...parts, silent: utterance.silence, text: masked(utterance.text), line };
}

function shareOnePrompt(requests) {
  return requests.every(({ prompt }) => prompt === requests[0].prompt);
}

function makePane(request, place, requests) {
  const pane = {
    request,
    blocks: blocksOf(request),
    sentences: request.speech.map(makeSentence),
    time: make("b"),
    caption: make("span", { className: "muted" }),
    usual: make("div", { className: "usual" }),
    problem: make("div", { className: "bad" }),
    waitingBar: make("i"),
    reasoningBar: make("i"),
    answerBar: make("i"),
  };
  const blocks = pane.blocks.map(({ element }) => element);
  const sentences = pane.sentences.flatMap(({ silence, line }) => [silence, line]);
  pane.answer = make("div", { className: "answer" }, blocks);
  pane.speech = make("div", {}, sentences);
  const asked = makeHistory(request);
  if (asked.length === 0 && !shareOnePrompt(requests)) {
    asked.push(make("div", { className: "asked", textContent: masked(request.prompt) }));
  }
  pane.reply = make("div", { className: "reply" }, [...asked, pane.answer, pane.speech, pane.problem]);
  pane.element = blindTest ? layOutBlind(pane, place) : layOutNamed(pane);
  return pane;
}

function layOutNamed(pane) {
  const { lane } = pane.request;
  const clock = make("div", { className: "clock" }, [pane.time, pane.caption]);
  const track = make("div", { className: "track" }, [pane.waitingBar, pane.reasoningBar, pane.answerBar]);
  const color = `var(--s${data.colors[lane] % SERIES_COLORS})`;
  return makeBox(data.lanes[lane], color, [clock, pane.usual, pane.reply, track]);
}

function letterOf(place) {
  return String.fromCharCode("A".charCodeAt(0) + place);
}

function layOutBlind(pane, place) {
  const onclick = onSingleClick(() => pick(pane.request));
  const button = make("button", { className: "pick", textContent: "Felt faster", onclick });
  return makeBox(letterOf(place), "var(--text)", [pane.reply, button]);
}

function makeBox(title, color, parts) {
  const box = make("article", { className: "pane" }, [make("h3", { textContent: title }), ...parts]);
  box.style.setProperty("--color", color);
  return box;
}

// A moment that the request never got to is null.
function hasPassed(moment) {
  return moment !== null && moment <= now;
}

function textSoFar(block) {
  const arrived = block.pieces.filter(({ at }) => at <= now).reduce((sum, { piece }) => sum + piece.length, 0);
  return block.text.slice(0, arrived).trim();
}

function writeInReply(pane, element, text) {
  const changed = write(element, text);
  if (changed) pane.reply.scrollTop = pane.reply.scrollHeight;
}

function drawSentence(pane, sentence) {
  const share = Math.min(1, Math.max(0, (now - sentence.start) / (sentence.end - sentence.start)));
  const heard = Math.round(sentence.text.length * share);
  const quietFor = Math.min(sentence.silent, now - (sentence.start - sentence.silent));
  const silence = blindTest ? "…" : `··· ${showSeconds(quietFor)} of silence`;
  sentence.line.hidden = now < sentence.start;
  writeInReply(pane, sentence.silence, quietFor >= SHORTEST_SILENCE_MS ? silence : "");
  writeInReply(pane, sentence.heard, sentence.text.slice(0, heard));
  write(sentence.rest, sentence.text.slice(heard));
}

function drawReply(pane, view) {
  const { request } = pane;
  const ended = hasPassed(request.end);
  const answering = hasPassed(request.first_answer);
  const showsAnswer = view === "buffered" ? ended : answering;
  pane.answer.hidden = view === "spoken";
  pane.speech.hidden = view !== "spoken";
  for (const block of pane.blocks) {
    const shows = block.kind === REASONING ? view === "reasoning" : showsAnswer;
    const text = shows ? textSoFar(block) : "";
    block.element.hidden = !text;
    writeInReply(pane, block.element, text);
  }
  for (const sentence of pane.sentences) drawSentence(pane, sentence);
  const unusable = blindTest ? "" : request.unusable;
  writeInReply(pane, pane.problem, ended ? request.error || unusable : "");
  pane.answer.classList.toggle("placeholder", view === "placeholder" && !answering && !ended);
}

// A request has a status only if it did not end well.
function captionOf(request, metric) {
  const ended = hasPassed(request.end);
  if (ended && request.status) return request.status;
  if (ended && request.unusable) return "unusable";
  if (hasPassed(request[metric])) return data.metrics[metric];
  return ended ? "" : "waiting";
}

function drawStopwatch(pane, view) {
  const { request } = pane;
  const metric = data.timed[view];
  const frozen = hasPassed(request[metric]);
  const ms = frozen ? request[metric] : Math.min(now, request.end);
  const decimals = frozen && ms < THOUSANDTHS_UNDER_MS ? 3 : 2;
  write(pane.time, showSeconds(ms, decimals));
  write(pane.caption, captionOf(request, metric));
  const timesAnother = metric !== data.budgeted && request.usual;
  write(pane.usual, timesAnother ? `${data.metrics[data.budgeted]} ${request.usual}` : request.usual);
  pane.time.classList.toggle("frozen", frozen);
}

function drawTrack(pane) {
  const { request } = pane;
  const elapsed = Math.min(now, request.end);
  const waitingUntil = Math.min(request.ttft ?? Infinity, elapsed);
  const reasoningUntil = Math.min(request.first_answer ?? Infinity, elapsed);
  const percent = (ms) => `${(100 * ms) / duration}%`;
  pane.waitingBar.style.width = percent(waitingUntil);
  pane.reasoningBar.style.width = percent(reasoningUntil - waitingUntil);
  pane.answerBar.style.width = percent(elapsed - reasoningUntil);
}

// Playing

function playLabel() {
  if (playing) return "Pause";
  return now >= duration ? "Again" : "Play";
}

function draw() {
  const view = byId("view").value;
  for (const pane of panes) {
    drawReply(pane, view);
    drawStopwatch(pane, view);
    drawTrack(pane);
  }
  byId("seek").value = now;
  write(byId("play"), playLabel());
  const hasBeenSeen = panes.some(({ request }) => hasPassed(request.ttft ?? request.end));
  for (const button of document.querySelectorAll(".pick, #tie")) button.disabled = !hasBeenSeen;
}

function frame(time) {
  if (playing && lastFrameTime !== null) {
    const speed = blindTest ? 1 : Number(byId("speed").value);
    now = Math.min(duration, now + (time - lastFrameTime) * speed);
  }
  if (now >= duration) playing = false;
  lastFrameTime = playing ? time : null;
  draw();
  if (playing) requestAnimationFrame(frame);
}

function play() {
  if (now >= duration) now = 0;
  const framesRunning = playing || lastFrameTime !== null;
  if (!framesRunning) requestAnimationFrame(frame);
  playing = true;
}

function togglePlay() {
  if (playing) playing = false;
  else play();
}

function seek() {
  now = Number(byId("seek").value);
  playing = false;
  draw();
}

// Speech goes on after the reply has ended.
function measureRound() {
  const isSpoken = byId("view").value === "spoken";
  const ends = panes.map(({ request }) => Math.max(request.end, isSpoken ? (request.speech.at(-1)?.end ?? 0) : 0));
  duration = Math.max(1, ...ends);
  byId("seek").max = duration;
}

// A round that is paused stays where it is. Any other starts again, so that the new view can be felt.
function changeView() {
  const isPaused = !playing && now < duration;
  measureRound();
  now = isPaused ? Math.min(now, duration) : 0;
  if (!isPaused) play();
  draw();
}

function load(requests) {
  panes = requests.map(makePane);
  measureRound();
  now = 0;
  byId("panes").replaceChildren(...panes.map((pane) => pane.element));
  byId("prompt").textContent = shareOnePrompt(requests) ? masked(requests[0].prompt) : "";
  byId("panes").classList.toggle("conversation", requests[0].conversation !== null);
  for (const { reply } of panes) reply.scrollTop = reply.scrollHeight;
}

function nameOfRound(round) {
  const { conversation, turn } = round.requests[0];
  const which =
    conversation === null ? `Round ${round.number} of ${data.total}` : `Conversation ${conversation}, turn ${turn}`;
  const sentences = [round.case ? `${which}: ${round.case}.` : `${which}.`];
  if (data.rounds.length < data.total) sentences.push(`This page holds ${data.rounds.length} of them.`);
  return sentences.join(" ");
}

// The index wraps around. A round that is not played is shown at its end.
function showRound(index, { autoplay = true } = {}) {
  const count = data.rounds.length;
  roundIndex = (index + count) % count;
  const round = data.rounds[roundIndex];
  load(round.requests);
  byId("round").textContent = nameOfRound(round);
  for (const [name, target] of Object.entries(data.jumps)) {
    byId(name).setAttribute("aria-pressed", target === roundIndex);
  }
  if (autoplay) play();
  else now = duration;
  draw();
}

// The blind test

function setMode(newMode) {
  mode = newMode;
  document.body.classList.toggle("blind", mode === "blind");
  for (const id of ["panes", "round", "prompt", "transport", "track-key", "rounds"]) {
    byId(id).hidden = mode === "reveal";
  }
  byId("reveal").hidden = mode !== "reveal";
  byId("tie").hidden = mode !== "blind";
  byId("blind").textContent = BLIND_BUTTON_LABELS[mode];
  byId("heading").textContent = mode === "reveal" ? "What you picked" : "Feel it";
}

function shuffled(items) {
  const keyed = items.map((item) => ({ item, key: Math.random() }));
  keyed.sort((a, b) => a.key - b.key);
  return keyed.map(({ item }) => item);
}

// A failure would give its model away, so only the requests that ended well take part.
function blindRounds() {
  const rounds = data.rounds.map((round) => round.requests.filter((request) => !request.status));
  return rounds.filter((requests) => requests.length > 1);
}

function startBlindTest() {
  const rounds = blindRounds().map(shuffled);
  const areTurns = rounds[0][0].conversation !== null; // which make sense only in order
  blindTest = { rounds: areTurns ? rounds : shuffled(rounds), picks: [] };
  setMode("blind");
  deal();
}

function deal() {
  const { rounds, picks } = blindTest;
  byId("heading").textContent = `Which feels faster? ${picks.length + 1} of ${rounds.length}`;
  load(rounds[picks.length]);
  play();
  draw();
}

function pick(request) {
  blindTest.picks.push(request);
  if (blindTest.picks.length < blindTest.rounds.length) deal();
  else reveal();
}

function wasFastest(picked, requests, metric) {
  if (picked[metric] === null) return false;
  return requests.every((other) => other[metric] === null || picked[metric] <= other[metric]);
}

function makeScore(name, count, total) {
  const label = make("span", { textContent: name });
  const meter = make("meter", { max: Math.max(1, total), value: count });
  const score = make("span", { textContent: `${count}/${total}` });
  return make("p", { className: "score" }, [label, meter, score]);
}

function makeUnmasking({ picked, requests }) {
  const names = requests.map((request, place) => `${letterOf(place)} was ${data.lanes[request.lane]}`);
  const vote = picked === null ? "You could not tell" : `You picked ${letterOf(requests.indexOf(picked))}`;
  return make("li", { textContent: `${vote}. ${names.join(", ")}.` });
}

function reveal() {
  const rounds = blindTest.picks.map((picked, index) => ({ picked, requests: blindTest.rounds[index] }));
  const decided = rounds.filter(({ picked }) => picked !== null);
  const votes = data.lanes.map((name, lane) => {
    const won = decided.filter(({ picked }) => picked.lane === lane);
    return makeScore(name, won.length, rounds.length);
  });
  const agreement = Object.entries(data.metrics).map(([metric, words]) => {
    const agreed = decided.filter(({ picked, requests }) => wasFastest(picked, requests, metric));
    return makeScore(words, agreed.length, decided.length);
  });
  byId("reveal").replaceChildren(
    make("h3", { textContent: "Felt faster" }),
    ...votes,
    makeScore("Can't tell", rounds.length - decided.length, rounds.length),
    make("h3", { textContent: "The pane you picked was also the fastest by" }),
    ...agreement,
    make("h3", { textContent: "Who was who" }),
    make("ol", {}, rounds.map(makeUnmasking)),
  );
  blindTest = null;
  playing = false;
  setMode("reveal");
}

function backToPlayer() {
  blindTest = null;
  setMode("player");
  showRound(roundIndex, { autoplay: false });
}

function pressBlindButton() {
  if (mode === "player") startBlindTest();
  else if (mode === "blind" && blindTest.picks.length > 0) reveal();
  else backToPlayer();
}

// Starting up

function playOnceInSight() {
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    const isUntouched = !playing && now >= duration;
    if (isUntouched) play();
  });
  observer.observe(byId("panes"));
}

function start() {
  for (const [name, index] of Object.entries(data.jumps)) {
    const button = make("button", { id: name, textContent: JUMP_LABELS[name], onclick: () => showRound(index) });
    byId("rounds").append(button);
  }
  byId("play").onclick = togglePlay;
  byId("seek").oninput = seek;
  byId("view").onchange = changeView;
  byId("back").onclick = () => showRound(roundIndex - 1);
  byId("on").onclick = () => showRound(roundIndex + 1);
  byId("tie").onclick = onSingleClick(() => pick(null));
  byId("blind").onclick = onSingleClick(pressBlindButton);
  byId("blind").hidden = blindRounds().length === 0;
  byId("player").hidden = false;
  const wantsStillness = matchMedia("(prefers-reduced-motion: reduce)").matches;
  showRound(data.jumps.median ?? 0, { autoplay: false });
  if (!wantsStillness) playOnceInSight();
}

if (data) start();
