// The review panel's browser side. Python holds the state and draws it. This passes on keys and clicks in order,
// and says so when they go unanswered.

const STALLED_MS = 2500;
const SEARCH_PAUSE_MS = 200;
const REST_MS = 700;
const SAVING = new Set(["grade", "tag", "tag_number", "add_tag", "note", "add_note", "expected", "undo"]);
const KEYS = {
  j: ["move", 1], arrowdown: ["move", 1], k: ["move", -1], arrowup: ["move", -1],
  arrowright: ["attempt", 1], arrowleft: ["attempt", -1], pagedown: ["page", 1], pageup: ["page", -1],
  "]": ["slice", 1], "[": ["slice", -1], p: ["grade", true], f: ["grade", false], x: ["grade", null], u: ["undo"],
  t: ["edit", "tag"], n: ["edit", "note"], e: ["edit", "expected"],
  d: ["unfold"], " ": ["scroll", 1], "/": ["find"], "?": ["help"], escape: ["leave"],
};
const EDITORS = {
  tag: { command: "add_tag", title: "Tag", hint: "What went wrong, in your own words." },
  note: { command: "note", title: "Note", hint: "Shift+Enter starts a new line.", rows: 3 },
  expected: {
    command: "expected",
    title: "The right answer",
    hint: "This changes the case file and regrades the stored replies. The model is not called again.",
    rows: 2,
  },
};

class Panel {
  constructor(model, host) {
    host.innerHTML = model.get("shell");
    this.model = model;
    this.root = host.firstElementChild;
    const part = (name) => this.root.querySelector(`.ekr-${name}`);
    this.parts = Object.fromEntries(["work", "search", "detail", "editor", "help", "stalled"].map((n) => [n, part(n)]));
    this.field = this.parts.editor.querySelector("textarea");
    this.drawn = {};
    this.unanswered = new Map();
    this.name = Math.random().toString(36).slice(2);
    this.sent = 0;
    this.listen();
    this.draw();
  }

  listen() {
    const { root, parts } = this;
    root.addEventListener("keydown", (event) => this.onKey(event));
    root.addEventListener("click", (event) => {
      const command = event.target.closest("[data-do]")?.dataset.do;
      if (command) this.run(...JSON.parse(command));
      // After a click with the mouse, Space should scroll and not press that button again.
      if (command && event.detail && !this.editing) this.focus();
    });
    root.addEventListener("change", ({ target }) => target.dataset.change && this.run(target.dataset.change, target.value));
    root.addEventListener("focus", (event) => root.contains(event.relatedTarget) || this.look());
    parts.search.addEventListener("input", () => {
      clearTimeout(this.searchTimer);
      this.searchTimer = setTimeout(() => this.search(), SEARCH_PAUSE_MS);
    });
    parts.editor.addEventListener("submit", (event) => {
      event.preventDefault();
      this.closeEditor(true);
    });
  }

  onKey(event) {
    const { key, target } = event;
    const typing = target.matches("input, textarea");
    const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    const undoing = modified && !event.altKey && !event.shiftKey && key === "z";
    const forNotebook = typing ? modified && key === "s" : (modified && !undoing) || (event.shiftKey && key === "Enter");
    // Saving the notebook and running a cell still work from here. No other key reaches JupyterLab.
    this.root.toggleAttribute("data-lm-suppress-shortcuts", !forNotebook);
    if (forNotebook) return;
    event.stopPropagation();
    if (typing) return this.onTyping(event);
    const pressing = key === " " && target.matches("button, summary");
    if (pressing || (target.matches("select") && (key.length > 1 || key === " "))) return;
    const command = undoing ? ["undo"] : /^[1-9]$/.test(key) ? ["tag_number", +key] : KEYS[key.toLowerCase()];
    if (!command) return;
    event.preventDefault();
    // A key held down must not grade replies that nobody has read.
    if (event.repeat && (SAVING.has(command[0]) || this.unanswered.size)) return;
    if (command[0] !== "leave") this.parts.work.scrollIntoView({ block: "nearest" });
    this.run(command[0], key === " " && event.shiftKey ? -1 : command[1]);
  }

  onTyping(event) {
    const done = event.key === "Enter" && !(event.shiftKey && this.editing && this.editing !== "tag");
    if (event.isComposing || !(done || event.key === "Escape")) return;
    event.preventDefault();
    if (event.target === this.field) return this.closeEditor(done);
    if (!done) this.parts.search.value = "";
    this.search();
    this.focus();
  }

  run(name, value) {
    const { help, detail, search } = this.parts;
    if (name === "cancel" || (name === "leave" && this.editing)) return this.closeEditor(false);
    // Moving on keeps a note that was being written, but never changes the case file unasked.
    if (this.editing) this.closeEditor(this.editing !== "expected");
    const helping = !help.hidden;
    help.hidden = name !== "help" || helping;
    const here = {
      help: () => {},
      edit: () => this.openEditor(value),
      find: () => search.offsetParent && search.focus(),
      scroll: () => this.scroll(value),
      unfold: () => this.unfold(),
      leave: () => helping || (this.root.closest(".jp-Cell")?.focus() ?? this.root.blur()),
    }[name];
    if (here) here();
    else this.send(name, value);
  }

  look() {
    if (!this.unanswered.size) this.send("look");
  }

  search() {
    clearTimeout(this.searchTimer);
    this.send("search", this.parts.search.value);
  }

  send(name, value = null, onFailure = null) {
    // While the panel is behind, a key would grade a reply that is not on screen. It only asks for a sign of life.
    const stalled = !this.parts.stalled.hidden;
    const token = `${this.name}-${++this.sent}`;
    this.unanswered.set(token, stalled ? null : onFailure);
    if (this.unanswered.size === 1) this.watch();
    if (stalled) onFailure?.();
    this.model.send(stalled ? { do: "look", token } : { do: name, value, token });
  }

  watch() {
    clearTimeout(this.stallTimer);
    this.parts.stalled.hidden = true;
    if (this.unanswered.size) this.stallTimer = setTimeout(() => (this.parts.stalled.hidden = false), STALLED_MS);
  }

  onAnswer({ token, failed, file }, buffers) {
    if (!this.unanswered.has(token)) return;
    const onFailure = this.unanswered.get(token);
    // Answers come in order, so anything older was lost with the connection.
    for (const sent of [...this.unanswered.keys()]) {
      this.unanswered.delete(sent);
      if (sent === token) break;
    }
    this.watch();
    if (file) download(file, buffers[0]);
    if (failed) onFailure?.();
    this.draw();
    this.fillEditor();
    // The copy that the notebook saves is redrawn in a pause, so that it slows no key.
    clearTimeout(this.restTimer);
    this.restTimer = setTimeout(() => this.model.send({ do: "rest" }), REST_MS);
  }

  draw() {
    const screen = this.model.get("screen");
    const { detail, search } = this.parts;
    const unfolded = detail.querySelector("details")?.open ?? false;
    this.root.classList.toggle("ekr-blind", screen.blind);
    for (const [name, html] of Object.entries(screen.regions)) {
      if (html !== this.drawn[name]) this.replace(this.root.querySelector(`[data-region=${name}]`), html);
    }
    detail.querySelector("details")?.toggleAttribute("open", unfolded);
    if (screen.showing !== this.showing) {
      detail.scrollTop = 0;
      const read = detail.querySelector("mark");
      const box = read?.closest(".ekr-value");
      if (box) box.scrollTop = read.offsetTop - box.clientHeight / 2;
    }
    if (document.activeElement !== search && !this.unanswered.size) search.value = screen.search;
    this.drawn = screen.regions;
    this.showing = screen.showing;
  }

  // Redrawing must not drop the focus, or the next key would be one of JupyterLab's shortcuts.
  replace(region, html) {
    const controls = () => [...region.querySelectorAll("button, select, summary")];
    const focused = region.contains(document.activeElement);
    const place = controls().indexOf(document.activeElement);
    const scrolled = region.querySelector(".ekr-lines")?.scrollTop;
    if (focused) this.focus();
    region.innerHTML = html;
    if (scrolled) region.querySelector(".ekr-lines")?.scrollTo(0, scrolled);
    if (focused) controls()[place]?.focus({ preventScroll: true });
  }

  focus() {
    this.root.focus({ preventScroll: true });
  }

  // Long texts scroll in boxes of their own. Each is read to its end, in order, before the pane moves past it.
  scroll(direction) {
    const { detail } = this.parts;
    const pane = detail.getBoundingClientRect();
    const top = detail.querySelector(".ekr-title")?.getBoundingClientRect().bottom ?? pane.top;
    const room = (box) => (direction > 0 ? box.scrollHeight - box.clientHeight - box.scrollTop : box.scrollTop);
    const hidden = (box) => {
      const edges = box.getBoundingClientRect();
      return { ahead: edges.bottom - pane.bottom, behind: top - edges.top };
    };
    const [toCome, passed] = direction > 0 ? ["ahead", "behind"] : ["behind", "ahead"];
    const boxes = [...detail.querySelectorAll(".ekr-value, .ekr-result")].filter(
      (box) =>
        !box.closest("details:not([open])") &&
        getComputedStyle(box).overflowY === "auto" &&
        room(box) > 4 &&
        hidden(box)[passed] < box.clientHeight,
    );
    const next = boxes.at(direction > 0 ? 0 : -1);
    const away = next ? hidden(next)[toCome] : Infinity;
    const box = away > 1 && (!next || room(detail) > 1) ? detail : next;
    box.scrollBy({ top: direction * Math.min(0.8 * box.clientHeight, box === detail ? away : Infinity) });
  }

  unfold() {
    const more = this.parts.detail.querySelector("details");
    if (more?.toggleAttribute("open")) this.parts.detail.scrollTop = more.offsetTop - 80;
  }

  // It opens at once, even while earlier keys are on their way, so that nothing typed is taken for a command.
  openEditor(kind, text = null) {
    if (kind === "expected" && this.model.get("screen").blind) return;
    const { editor } = this.parts;
    this.editing = kind;
    this.filled = text !== null;
    editor.querySelector("b").textContent = EDITORS[kind].title;
    editor.querySelector(".ek-muted").textContent = EDITORS[kind].hint;
    editor.hidden = false;
    this.field.rows = EDITORS[kind].rows ?? 1;
    this.field.value = text ?? "";
    this.field.focus({ preventScroll: true });
    this.fillEditor();
  }

  fillEditor() {
    if (!this.editing || this.filled || this.unanswered.size) return;
    const before = this.model.get("screen").editors[this.editing] ?? "";
    const typed = this.field.value;
    this.filled = true;
    if (this.editing === "note" && before) this.field.value = typed ? `${before} ${typed}` : before;
    if (this.editing === "expected" && !typed) {
      this.field.value = before;
      this.field.select();
    }
  }

  closeEditor(save) {
    const [kind, text] = [this.editing, this.field.value];
    // A note finished before the old one arrived is added to it, not put in its place.
    const command = kind === "note" && !this.filled ? "add_note" : EDITORS[kind].command;
    this.editing = null;
    this.focus();
    this.parts.editor.hidden = true;
    if (save && (text.trim() || command === "note")) this.send(command, text, () => this.openEditor(kind, text));
  }
}

function download(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = name.split(/[\\/]/).pop();
  link.click();
  URL.revokeObjectURL(link.href);
}

export default {
  render({ model, el }) {
    const panel = new Panel(model, el);
    model.on("change:screen", () => panel.draw());
    model.on("msg:custom", (answer, buffers) => panel.onAnswer(answer, buffers));
  },
};
