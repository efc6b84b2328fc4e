// The pane's browser side. Python holds the state and draws it. This passes on keys and clicks in order, and says so
// when they go unanswered. A feature's script follows this one, extends Pane and exports mount(itsClass).

const STALLED_MS = 2500;
const REST_MS = 700;
const BURST_MS = 500;
const SEARCH_PAUSE_MS = 250;
const NEVER_REPEATED = new Set(["grade", "tag", "tag_number", "undo", "source", "zoom"]);
const PLACES = { BracketLeft: "[", BracketRight: "]", Slash: "/" };

class Pane {
  static keys = {
    j: ["move", 1], arrowdown: ["move", 1], k: ["move", -1], arrowup: ["move", -1],
    arrowright: ["attempt", 1], arrowleft: ["attempt", -1],
    p: ["grade", true], f: ["grade", false], x: ["grade", null], u: ["undo"],
    t: ["edit", "tag"], n: ["edit", "note"], e: ["edit", "expected"], r: ["type_rating", ""],
    d: ["unfold"], s: ["source"], z: ["zoom"], " ": ["scroll", 1], "/": ["find"], "?": ["help"], escape: ["leave"],
  };
  // `asks`: saved only by Enter. `blind`: offered in a blind review all the same. `blank`: may be saved empty.
  // `about`: a second value, with the label of its field.
  static editors = {
    tag: { command: "add_tag", title: "Tag", hint: "What went wrong, in your own words. Put commas between several." },
    note: { command: "note", title: "Note", hint: "Shift+Enter starts a new line.", rows: 3, blank: true },
    rating: { command: "rate", title: "Rating", hint: "Enter saves it, and goes to the next reply.", asks: true, blind: true },
    expected: {
      command: "expected",
      title: "The right answer",
      hint: "This changes the case file and regrades the stored replies. The model is not called again.",
      rows: 2,
      asks: true,
    },
  };
  // What to say of a command that may rightly take long.
  static waits = { expected: "Regrading. The keys are paused until it is done." };

  constructor(model, host) {
    host.innerHTML = model.get("shell");
    this.model = model;
    this.root = host.firstElementChild;
    this.field = this.part("editor textarea");
    this.about = this.part("about input");
    this.stalledText = this.part("stalled").textContent;
    this.drawn = {};
    this.unanswered = new Map();
    this.name = Math.random().toString(36).slice(2);
    this.sent = 0;
    this.root.classList.toggle("ekr-no-zoom", !document.fullscreenEnabled);
    this.listen();
  }

  part(name) {
    return this.root.querySelector(`.ekr-${name}`);
  }

  listen() {
    const { root } = this;
    root.addEventListener("keydown", (event) => this.onKey(event));
    root.addEventListener("click", (event) => this.onClick(event));
    root.addEventListener("change", ({ target }) => target.dataset.change && this.run(target.dataset.change, target.value));
    root.addEventListener("focus", (event) => root.contains(event.relatedTarget) || this.unanswered.size || this.send("look"));
    root.addEventListener("toggle", () => this.measure(), true);
    this.part("search").addEventListener("input", () => {
      clearTimeout(this.searchTimer);
      this.searchTimer = setTimeout(() => this.search(), SEARCH_PAUSE_MS);
    });
    this.part("editor").addEventListener("submit", (event) => {
      event.preventDefault();
      this.closeEditor(true);
    });
    // Nothing can be measured until the pane is in the page, and again whenever its width changes.
    new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width && contentRect.width !== this.width) this.openAtQuestion();
      this.width = contentRect.width;
    }).observe(this.part("detail"));
  }

  onClick(event) {
    const fold = event.target.closest(".ekr-unfold")?.parentElement;
    const [name, value] = JSON.parse(event.target.closest("[data-do]")?.dataset.do ?? "[]");
    fold?.classList.toggle("ekr-unfolded");
    // The second half of a double click would fall on the next reply.
    if (name && !(event.detail > 1 && (name === "grade" || name === "tag"))) this.run(name, value);
    // After a click with the mouse, Space should scroll and not press that button again.
    if ((name || fold) && event.detail && !this.editing) this.focus();
  }

  onKey(event) {
    const { target } = event;
    const key = keyOf(event);
    const typing = target.matches("input, textarea");
    const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    const undoing = modified && !event.altKey && !event.shiftKey && key === "z";
    const forNotebook = typing ? modified && key === "s" : (modified && !undoing) || (event.shiftKey && key === "enter");
    // Saving the notebook and running a cell still work from here. No other key reaches JupyterLab.
    this.root.toggleAttribute("data-lm-suppress-shortcuts", !forNotebook);
    if (forNotebook) return;
    event.stopPropagation();
    if (typing) return this.onTyping(event);
    const pressing = key === " " && target.matches("button, summary");
    if (pressing || (target.matches("select") && (key.length > 1 || key === " "))) return;
    const command = undoing ? ["undo"] : (this.constructor.keys[key] ?? this.numberCommand(key, event));
    if (!command) return;
    event.preventDefault();
    if (event.repeat && (NEVER_REPEATED.has(command[0]) || this.unanswered.size)) return;
    const seen = this.inSight();
    if (command[0] !== "leave") this.part("work").scrollIntoView({ block: "nearest" });
    if (seen || command[0] !== "grade") this.run(command[0], key === " " && event.shiftKey ? -1 : command[1]);
  }

  // On a scale the digits rate, and the numbered tags move to Shift.
  numberCommand(key, { code, shiftKey }) {
    const { rating } = this.model.get("screen");
    if (!rating) return /^[1-9]$/.test(key) && ["tag_number", +key];
    if (/^\d$/.test(key)) return rating === "by key" ? ["grade", +key] : ["type_rating", key];
    if (key === "-" && rating === "typed") return ["type_rating", key];
    return shiftKey && /^Digit[1-9]$/.test(code) && ["tag_number", +code.at(-1)];
  }

  inSight() {
    const { top, bottom } = this.part("detail").getBoundingClientRect();
    return bottom > 0 && top < window.innerHeight;
  }

  onTyping(event) {
    const done = event.key === "Enter" && !(event.shiftKey && event.target.rows > 1);
    if (event.isComposing || !(done || event.key === "Escape")) return;
    event.preventDefault();
    this.finishTyping(event.target, done);
  }

  finishTyping(field, done) {
    if (this.part("editor").contains(field)) return this.closeEditor(done);
    if (field === this.part("search")) {
      if (!done) field.value = "";
      this.search();
    }
    this.focus();
  }

  search() {
    clearTimeout(this.searchTimer);
    this.searchTimer = null;
    this.send("search", this.part("search").value);
  }

  // The commands that need no kernel.
  local() {
    return {
      help: () => {},
      find: () => this.part("search").focus(),
      edit: (kind) => this.openEditor(kind),
      type_rating: (start) => this.model.get("screen").rating && this.openEditor("rating", start),
      scroll: (way) => this.part("scroll")?.scrollBy({ top: way * 0.8 * this.part("scroll").clientHeight }),
      unfold: () => this.unfold(),
      reasons: () => this.scrollTo(this.part("reasons")),
      zoom: () => (document.fullscreenElement ? document.exitFullscreen() : this.root.requestFullscreen()),
      leave: () => (document.fullscreenElement ? document.exitFullscreen() : this.leave()),
    };
  }

  run(name, value) {
    if (name === "cancel" || (name === "leave" && this.editing)) return this.closeEditor(false);
    // Moving on keeps a note that was being written, but never changes a file unasked.
    if (this.editing) this.closeEditor(!this.constructor.editors[this.editing].asks);
    const help = this.part("help");
    const helping = !help.hidden;
    help.hidden = name !== "help" || helping;
    if (helping && (name === "leave" || name === "grade")) return;
    const here = this.local()[name];
    if (here) here(value);
    else this.send(name, value);
  }

  leave() {
    (this.root.closest(".jp-Cell") ?? document.body).focus();
    this.root.blur();
  }

  // A run of presses that began while a grade was on its way is impatience. None is about the reply that came next.
  hasty() {
    const now = performance.now();
    const waiting = [...this.unanswered.values()].some(({ name }) => name === "grade");
    const hasty = waiting || now - this.hastyAt < BURST_MS;
    if (hasty) this.hastyAt = now;
    return hasty && !waiting;
  }

  send(name, value = null, onFailure = null) {
    // While the pane is behind, a key only asks for a sign of life.
    const stalled = !this.part("stalled").hidden;
    const seen = name === "grade" && this.hasty() ? "" : this.showing;
    const token = `${this.name}-${++this.sent}`;
    this.unanswered.set(token, stalled ? {} : { name, onFailure });
    if (this.unanswered.size === 1) this.watch();
    if (stalled) onFailure?.();
    this.model.send(stalled ? { do: "look", token } : { do: name, value, token, seen });
  }

  watch() {
    const stalled = this.part("stalled");
    clearTimeout(this.stallTimer);
    stalled.hidden = true;
    stalled.textContent = this.constructor.waits[this.unanswered.values().next().value?.name] ?? this.stalledText;
    if (this.unanswered.size) this.stallTimer = setTimeout(() => (stalled.hidden = false), STALLED_MS);
  }

  onReceipt({ token, failed, file }, buffers) {
    if (!this.unanswered.has(token)) return;
    const { onFailure } = this.unanswered.get(token);
    // Receipts come in order, so anything older was lost with the connection.
    for (const sent of [...this.unanswered.keys()]) {
      this.unanswered.delete(sent);
      if (sent === token) break;
    }
    this.watch();
    if (file) download(file, buffers[0]);
    if (failed) onFailure?.();
    this.draw();
    this.fillEditor();
    // What the notebook saves is redrawn in a pause, so that it slows no key.
    clearTimeout(this.restTimer);
    this.restTimer = setTimeout(() => this.model.send({ do: "rest" }), REST_MS);
  }

  draw() {
    const screen = this.model.get("screen");
    const folds = () => [...this.part("detail").querySelectorAll("details, .ekr-fold")];
    const open = folds().map((fold) => fold.open || fold.classList.contains("ekr-unfolded"));
    const [scrolled, more] = [this.part("scroll")?.scrollTop, this.part("more")?.open ?? false];
    this.root.classList.toggle("ekr-blind", screen.blind);
    for (const [name, html] of Object.entries(screen.regions)) {
      if (html !== this.drawn[name]) this.replace(this.root.querySelector(`[data-region=${name}]`), html);
    }
    this.part("more")?.toggleAttribute("open", more);
    if (screen.showing !== this.showing) this.openAtQuestion();
    else if (screen.regions.detail !== this.drawn.detail) {
      if (folds().length === open.length) folds().forEach((fold, at) => setOpen(fold, open[at]));
      this.measure();
      this.part("scroll")?.scrollTo(0, scrolled);
    }
    this.drawn = screen.regions;
    this.showing = screen.showing;
    const search = this.part("search");
    if (document.activeElement !== search && !this.unanswered.size && !this.searchTimer) search.value = screen.search;
  }

  // Redrawing must not drop the focus, or the next key would be one of JupyterLab's shortcuts.
  replace(region, html) {
    const controls = () => [...region.querySelectorAll("button, select, summary")];
    const focused = region.contains(document.activeElement);
    const place = controls().indexOf(document.activeElement);
    const scrolled = region.querySelector("[data-scrolls]")?.scrollTop;
    if (focused) this.focus();
    region.innerHTML = html;
    if (scrolled) region.querySelector("[data-scrolls]")?.scrollTo(0, scrolled);
    if (focused) controls()[place]?.focus({ preventScroll: true });
  }

  focus() {
    this.root.focus({ preventScroll: true });
  }

  // Only a text that is really cut short offers to unfold.
  measure() {
    for (const fold of this.part("detail").querySelectorAll(".ekr-fold:not(.ekr-unfolded)")) {
      const text = fold.firstElementChild;
      fold.classList.toggle("ekr-long", text.scrollHeight > text.clientHeight + 2);
    }
  }

  openAtQuestion() {
    this.measure();
    this.scrollTo(this.part("question"));
  }

  scrollTo(element) {
    if (element) this.part("scroll").scrollTop = element.offsetTop - 8;
  }

  unfold() {
    const open = !this.part("more")?.open;
    this.part("detail").querySelectorAll("details, .ekr-fold").forEach((fold) => setOpen(fold, open));
    this.measure();
    this.scrollTo(this.part(open ? "more" : "question"));
  }

  // It opens at once, even while earlier keys are on their way, so that nothing typed is taken for a command.
  openEditor(kind, text = null, about = "") {
    const settings = this.constructor.editors[kind];
    if (settings.asks && !settings.blind && this.model.get("screen").blind) return;
    const editor = this.part("editor");
    this.editing = kind;
    this.filled = text !== null;
    editor.querySelector("b").textContent = settings.title;
    editor.querySelector(".ek-muted").textContent = settings.hint;
    editor.hidden = false;
    this.part("about").hidden = !settings.about;
    this.part("about span").textContent = settings.about ?? "";
    this.about.value = about;
    this.field.rows = settings.rows ?? 1;
    this.field.value = text ?? "";
    this.field.focus({ preventScroll: true });
    editor.scrollIntoView({ block: "nearest" });
    this.fillEditor();
  }

  fillEditor() {
    if (!this.editing || this.filled || this.unanswered.size) return;
    const before = this.model.get("screen").editors[this.editing] ?? "";
    const typed = this.field.value;
    this.filled = true;
    if (this.editing === "note") this.field.value = [before, typed].filter(Boolean).join(" ");
    else if (!typed) {
      this.field.value = before;
      this.field.select();
    }
  }

  closeEditor(save) {
    const [kind, text, about] = [this.editing, this.field.value, this.about.value];
    const settings = this.constructor.editors[kind];
    // A note finished before the old one arrived is added to it, not put in its place.
    const command = kind === "note" && !this.filled ? "add_note" : settings.command;
    this.editing = null;
    this.focus();
    this.part("editor").hidden = true;
    if (!save || !(text.trim() || settings.blank)) return;
    this.send(command, "about" in settings ? [text, about] : text, () => this.openEditor(kind, text, about));
  }
}

// Where a layout puts no Latin letter or no digit on a key, the key's place on the keyboard says which it is.
function keyOf({ key, code, shiftKey }) {
  const digit = /^Digit(\d)$/.exec(code)?.[1];
  if (digit && !shiftKey && !/^[[\]/]$/.test(key)) return digit;
  const foreign = key.length === 1 && key > "~";
  const placed = /^Key([A-Z])$/.exec(code)?.[1] ?? PLACES[code];
  return ((foreign || (key === "." && code === "Slash")) && placed ? placed : key).toLowerCase();
}

function setOpen(fold, open) {
  if (fold.matches("details")) fold.open = open;
  else fold.classList.toggle("ekr-unfolded", open);
}

function download(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = name.split(/[\\/]/).pop();
  link.click();
  URL.revokeObjectURL(link.href);
}

function mount(Feature) {
  return {
    render({ model, el }) {
      const pane = new Feature(model, el);
      pane.draw();
      model.on("change:screen", () => pane.draw());
      model.on("msg:custom", (receipt, buffers) => pane.onReceipt(receipt, buffers));
    },
  };
}
