const QUOTED = /'[^']*'|"[^"]*"/g;

/** Takes off the WHERE and the semicolon that come along from a query. */
export function tidyRowFilter(pasted: string): string {
  let text = pasted.trim().replace(/^where(?=[\s(])/i, '');
  while (text.endsWith(';')) text = text.slice(0, -1).trimEnd();
  return text.trim();
}

/**
 * Why a filter might not stay inside the parentheses that it is put in. Postgres cannot be left to say so: the
 * statement would be valid, and may be handed to an administrator to run. Only plain quoting is let through, which
 * every reader of SQL, psql included, ends at the same place.
 */
export function rowFilterProblem(filter: string): string | undefined {
  if (filter.includes("\\'")) return "A backslash cannot stand before a quote. Write a quote inside text as ''.";
  const bare = filter.replace(QUOTED, ' ');
  if (/['"]/.test(bare)) return 'A quote is not closed.';
  if (/[‘’“”]/.test(bare)) return "Use straight quotes, as in region = 'eu'.";
  if (/--|\/\*/.test(bare)) return 'A row filter cannot hold a comment.';
  if (bare.includes('$')) return 'Put text in \'single quotes\', and a name that has a $ in "double quotes".';
  if (/[;\\]/.test(bare)) return 'A row filter is one expression, with no semicolon or backslash outside quotes.';
  let depth = 0;
  for (const [parenthesis] of bare.matchAll(/[()]/g)) {
    depth += parenthesis === '(' ? 1 : -1;
    if (depth < 0) return 'A row filter is one expression, and this closes a parenthesis that it did not open.';
  }
  return depth > 0 ? 'A parenthesis is not closed.' : undefined;
}
