// Runs in the report. It shows and hides rows, and never writes markup.
const ROWS_A_CLICK = 100;

/** Times and costs are left out, or a search for an item's number would match them too. */
function searchedText(row) {
  const cells = [...row.cells].filter((cell) => cell.className !== 'figure');
  return cells.map((cell) => cell.textContent.toLowerCase()).join(' ');
}

function setUp(section) {
  const rows = [...section.querySelectorAll('tbody tr')];
  const search = section.querySelector('input');
  const selects = [...section.querySelectorAll('select')];
  const status = section.querySelector('[role=status]');
  const more = section.querySelector('button');
  const pageSize = Number(section.dataset.page);
  let shown = rows.slice(0, pageSize);
  let texts;

  function matchingRows() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = selects.filter((select) => select.value);
    if (words.length > 0) texts ??= rows.map(searchedText);
    return rows.filter(
      (row, index) =>
        words.every((word) => texts[index].includes(word)) &&
        chosen.every((select) => row.dataset[select.dataset.key].split('|').includes(select.value)),
    );
  }

  function show(count) {
    const matches = matchingRows();
    for (const row of shown) row.hidden = true;
    shown = matches.slice(0, count);
    for (const row of shown) row.hidden = false;
    more.hidden = shown.length === matches.length;
    status.textContent =
      matches.length === 0
        ? 'Nothing matches.'
        : `Showing ${shown.length.toLocaleString('en-US')} of ${matches.length.toLocaleString('en-US')}`;
  }

  section.addEventListener('input', () => show(pageSize));
  more.addEventListener('click', () => {
    const firstNew = shown.length;
    show(firstNew + ROWS_A_CLICK);
    // The keyboard goes on where the new rows begin. The button may just have been hidden.
    shown[firstNew].querySelector('a').focus();
  });
  show(pageSize);
}

document.querySelectorAll('.list:has(table)').forEach(setUp);
