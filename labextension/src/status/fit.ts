/** The item's forms, from the widest to the narrowest. status.css says what each leaves out. */
const FORMS = ['full', 'brief', 'essential', 'memory', 'least'];

/** Keeps the item in the widest form that fits its bar. Returns a function that stops this. */
export function keepFitting(item: HTMLElement): () => void {
  const bar = item.closest('.jp-StatusBar-Widget') ?? item.parentElement ?? item;
  const overflowIn = (form: string) => {
    item.dataset.form = form;
    const parts = [bar, ...bar.querySelectorAll(':scope > *, :scope > * > *')];
    return parts.reduce((sum, part) => sum + part.scrollWidth - part.clientWidth, 0);
  };
  const fit = () => {
    // Overflow that remains with our narrowest form is caused by other items.
    const least = overflowIn('least');
    item.dataset.form = FORMS.find(form => overflowIn(form) <= least);
  };
  // Changing a size within the observer's own call would be reported as an error.
  const observer = new ResizeObserver(() => requestAnimationFrame(fit));
  [bar, ...bar.children, item].forEach(part => observer.observe(part));
  return () => observer.disconnect();
}
