// What the grid adds to pane.js: a table that keeps its place, a cell in hand, and replies side by side.

const ONCE = new Set(["offer", "export"]);
const NEED_A_ROW = new Set(["grade", "tag_number", "edit", "type_rating", "attempt", "unfold", "source"]);

class Grid extends Pane {
  static keys = {
    ...Pane.keys,
    arrowright: ["column", 1], arrowleft: ["column", -1], a: ["attempt", 1], b: ["baseline"],
    enter: ["open"], pagedown: ["page", 1], pageup: ["page", -1],
  };

  get mode() {
    return this.model.get("screen").mode;
  }

  listen() {
    super.listen();
    // While replies arrive, a redraw in the middle of a click would lose the click, or shut an open menu.
    const hold = (held) => {
      this.held = held;
      if (!held && this.owed) setTimeout(() => this.draw());
    };
    this.root.addEventListener("pointerdown", () => hold(true));
    for (const ending of ["pointerup", "pointercancel", "pointerleave"]) {
      this.root.addEventListener(ending, () => hold(document.activeElement.matches(".ekg select")));
    }
    for (const ending of ["change", "keyup"]) this.root.addEventListener(ending, () => hold(false));
    this.root.addEventListener("focusout", ({ target }) => target.matches("select") && hold(false));
  }

  onClick(event) {
    const [name] = JSON.parse(event.target.closest("[data-do]")?.dataset.do ?? "[]");
    if (event.detail > 1 && (ONCE.has(name) || name === "baseline")) return;
    // A button inside a reply acts on that reply, so the reply is taken in hand first.
    const reply = event.target.closest("[data-choose]:not(.ekg-here)");
    const selecting = !name && !document.getSelection().isCollapsed;
    if (reply && !selecting) this.run("open", JSON.parse(reply.dataset.choose));
    super.onClick(event);
  }

  onKey(event) {
    const pressing = event.key === "Enter" && !event.shiftKey && !event.ctrlKey && !event.metaKey;
    if (!pressing || !event.target.matches("button, summary")) return super.onKey(event);
    this.root.toggleAttribute("data-lm-suppress-shortcuts", true);
    event.stopPropagation();
  }

  run(name, value) {
    const opening = [...this.unanswered.values()].some((sent) => sent.name === "open");
    if (NEED_A_ROW.has(name) && this.mode !== "row" && !opening) return;
    this.following = ["move", "column", "close"].includes(name) || name === "leave";
    // What was typed while the kernel was behind has not reached it.
    if (name === "export") this.send("remarks", this.remarks.value);
    super.run(name, value);
  }

  local() {
    const local = super.local();
    if (this.mode !== "table" && this.mode !== "empty") return { ...local, leave: () => this.send("close") };
    return { ...local, scroll: (way) => this.scroller?.scrollBy({ top: way * 0.8 * this.scroller.clientHeight }) };
  }

  get remarks() {
    return this.root.querySelector(".ekg-remarks");
  }

  get scroller() {
    return this.root.querySelector(".ekg-scroller");
  }

  draw() {
    this.owed = this.held && !this.unanswered.size;
    if (this.owed) return;
    const { mode, page, showing } = this.model.get("screen");
    const [table, row] = [this.scroller, this.part("scroll")];
    const before = row && { line: row.dataset.line, left: row.scrollLeft, top: row.scrollTop, showing: this.showing };
    if (table) this.place = { left: table.scrollLeft, top: table.scrollTop };
    // What has the focus may be about to be hidden, and the next key would then be one of JupyterLab's shortcuts.
    const focused = this.root.contains(document.activeElement) && document.activeElement !== this.part("search");
    if (mode !== this.root.dataset.mode && focused && !this.editing) this.focus();
    this.root.dataset.mode = mode;
    super.draw();
    const { remarks } = this.model.get("screen");
    if (remarks !== this.keptRemarks && document.activeElement !== this.remarks) this.remarks.value = remarks;
    this.keptRemarks = remarks;
    if (this.scroller) {
      this.scroller.scrollTo({ left: this.place?.left, top: page === this.page ? this.place?.top : 0 });
      if (this.following) reveal(this.scroller, this.scroller.querySelector("thead"));
    } else if (mode === "row") {
      const scroll = this.part("scroll");
      if (before) scroll.scrollLeft = before.left;
      if (before?.line === scroll.dataset.line) scroll.scrollTop = before.top;
      if (before?.showing !== showing) reveal(scroll);
    }
    if (!this.unanswered.size) this.following = false;
    this.page = page;
  }

  // The replies matter more than the start of a long case, and no reply may be graded while it is out of sight.
  openAtQuestion() {
    super.openAtQuestion();
    const [scroll, replies] = [this.part("scroll"), this.root.querySelector(".ekg-replies")];
    if (!scroll || !replies) return;
    scroll.scrollTop = Math.max(scroll.scrollTop, replies.offsetTop - 0.55 * scroll.clientHeight);
    reveal(scroll);
  }
}

// Scrolls to the cell or the reply in hand, clear of whatever is stuck to the left and of `top`.
function reveal(scroller, top) {
  const here = scroller.querySelector(".ekg-here");
  if (!here) return;
  const [frame, box] = [scroller.getBoundingClientRect(), here.getBoundingClientRect()];
  const stuck = [...here.parentElement.children].filter((other) => getComputedStyle(other).position === "sticky");
  const earlier = stuck.filter((other) => other.compareDocumentPosition(here) & Node.DOCUMENT_POSITION_FOLLOWING);
  const left = Math.max(frame.left, ...earlier.map((other) => frame.left + other.offsetWidth));
  const within = (start, end, low, high) => Math.min(start - low, Math.max(end - high, 0));
  scroller.scrollBy({
    left: within(box.left, box.right, left + (top ? 0 : 12), frame.left + scroller.clientWidth - (top ? 0 : 12)),
    top: top ? within(box.top, box.bottom, frame.top + top.offsetHeight, frame.top + scroller.clientHeight) : 0,
  });
}

export default mount(Grid);
