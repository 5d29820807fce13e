// Moves entries with buttons. Their lists of places stay, hidden, and are what the form sends.
const placeOf = (row) => row.querySelector("select");

class OrderList extends HTMLElement {
  connectedCallback() {
    for (const one of this.querySelectorAll("select, button")) one.hidden = one.matches("select");
    this.arrange();
    this.onclick = ({ target }) => target.dataset.move && this.move(target);
    // A draft that is restored sets the places.
    const form = this.closest("form");
    form.addEventListener("input", ({ target }) => target === form && this.arrange());
  }

  arrange() {
    this.append(...[...this.children].sort((a, b) => placeOf(a).value - placeOf(b).value));
    [...this.children].forEach((row, at) => (placeOf(row).value = at + 1));
  }

  move(button) {
    const [row, isUp] = [button.parentElement, button.dataset.move < 0];
    const other = isUp ? row.previousElementSibling : row.nextElementSibling;
    if (!other) return;
    row[isUp ? "after" : "before"](other); // moving the row itself would lose the focus
    const [own, theirs] = [placeOf(row), placeOf(other)];
    [own.value, theirs.value] = [theirs.value, own.value];
    for (const one of [own, theirs]) one.dispatchEvent(new Event("input", { bubbles: true }));
    row.scrollIntoView({ block: "nearest" });
    const status = this.nextElementSibling;
    status.textContent = status.dataset.moved.replace("#", own.value);
  }
}

customElements.define("order-list", OrderList);
