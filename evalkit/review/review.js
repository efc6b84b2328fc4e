// What the review adds to pane.js: the list, the search and the slices.

const SEARCH_PAUSE_MS = 200;

class Review extends Pane {
  static keys = {
    ...Pane.keys,
    pagedown: ["page", 1], pageup: ["page", -1], "]": ["slice", 1], "[": ["slice", -1], "/": ["find"],
  };

  listen() {
    super.listen();
    this.part("search").addEventListener("input", () => {
      clearTimeout(this.searchTimer);
      this.searchTimer = setTimeout(() => this.search(), SEARCH_PAUSE_MS);
    });
  }

  local() {
    return { ...super.local(), find: () => this.part("search").focus() };
  }

  finishTyping(field, done) {
    if (field === this.part("search")) {
      if (!done) field.value = "";
      this.search();
    }
    super.finishTyping(field, done);
  }

  search() {
    clearTimeout(this.searchTimer);
    this.send("search", this.part("search").value);
  }

  draw() {
    super.draw();
    const search = this.part("search");
    if (document.activeElement !== search && !this.unanswered.size) search.value = this.model.get("screen").search;
  }
}

export default mount(Review);
