// A configuration file holds `${NAME}` in place of each secret, and `$${` for the two characters `${` themselves.

/** The text that `fillVariables` turns back into this one. */
export function escapeVariables(text: string): string {
  return text.replaceAll('${', () => '$${');
}

export function isOneVariable(text: string): boolean {
  return /^\$\{\w+\}$/.test(text);
}

export interface Filled {
  text: string;
  /** They name variables, and never quote a value or the text around one. */
  problems: string[];
}

/** A value is taken as it is, and is not searched for further variables. */
export function fillVariables(template: string, variables: Partial<Record<string, string>>): Filled {
  const problems: string[] = [];
  const text = template.replace(/\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?/g, (match, name: string | undefined, at: number) => {
    if (match === '$${') return '${';
    if (name === undefined) {
      problems.push('Write a variable as ${NAME}, in letters, digits and underscores. For the text ${, write $${.');
      return '';
    }
    const value = Object.hasOwn(variables, name) ? variables[name] : undefined;
    // CI systems make an empty variable of a secret that does not exist, and the API takes that for "unchanged".
    if (!value) problems.push(`The variable ${name} is ${value === undefined ? 'not set' : 'empty'}.`);
    // In postgres://user:${NAME}@host, a # or a % in the password would be read as the URL's own punctuation.
    const isUrlPassword = /^\w+:\/\/[^/:@]*:$/.test(template.slice(0, at)) && template[at + match.length] === '@';
    return isUrlPassword ? encodeURIComponent(value ?? '') : (value ?? '');
  });
  return { text, problems };
}
