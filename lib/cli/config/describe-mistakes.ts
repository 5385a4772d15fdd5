// A file may hold a password in the clear, so no message here quotes a value.
import type { ErrorCode, YAMLError } from 'yaml';
import { z } from 'zod';

const QUOTE_IT = 'If it is meant as text, put the value in quotes.';

/** In place of the parser's messages that say too little, or that quote the text. */
const SYNTAX_ERRORS: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'YAML does not allow tabs in indentation. Use spaces.',
  MULTIPLE_DOCS: 'A second document begins here. Remove the --- and give each section once.',
  BAD_INDENT: 'The indentation is wrong here, or a bracket above is not closed.',
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation here and on the next line. A value that holds ": " needs quotes.',
  MULTILINE_IMPLICIT_KEY: 'A colon and a space are missing after the field, or the indentation is wrong.',
  BAD_DQ_ESCAPE: 'A backslash in double quotes begins an escape. Use single quotes.',
  BAD_SCALAR_START: `A value cannot begin with this character. ${QUOTE_IT}`,
  TAG_RESOLVE_FAILED: `Tags, which begin with !, are not supported. ${QUOTE_IT}`,
  RESOURCE_EXHAUSTION: 'This is nested too deeply.',
};

/** Something like `password:hunter2`, typed with no space, is a key to YAML. */
export function isPrintableKey(key: PropertyKey): boolean {
  return /^[\w -]{1,63}$/.test(String(key));
}

export function describeSyntaxError({ code, message, pos: [offset] }: YAMLError, text: string): string {
  if (code === 'DUPLICATE_KEY') {
    const [key = 'This field'] = /^[\w-]+(?=:)/.exec(text.slice(offset, offset + 64)) ?? [];
    return `${key} is given twice. Remove the duplicate.`;
  }
  const [line = ''] = text.slice(offset).split('\n', 1);
  if (line.startsWith('```')) return 'This is a Markdown fence, which came along with the text. Remove it.';
  if (line.includes('\u00A0')) return 'This line has a no-break space, as copied from a web page. Type a plain one.';
  if (text.startsWith('${', offset - 1)) return 'Inside { } or [ ], put a variable in quotes: "${NAME}".';
  if (code === 'MISSING_CHAR') return `${message}.`;
  return SYNTAX_ERRORS[code] ?? `This is not valid YAML. Check the indentation. ${QUOTE_IT}`;
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((next[j] ?? 0) + 1, (row[j + 1] ?? 0) + 1, (row[j] ?? 0) + Number(a[i] !== b[j])));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

function describeUnknownField(key: string, known: string[]): string {
  const bare = (name: string): string => name.slice(0, 64).toLowerCase().replace(/[\W_]/g, '');
  const [nearest] = known
    .map((name) => ({ name, distance: editDistance(bare(key), bare(name)) }))
    .filter(({ name, distance }) => distance <= Math.max(2, name.length / 3))
    .sort((a, b) => a.distance - b.distance);
  const advice = nearest ? `Did you mean ${nearest.name}?` : `The fields here are ${known.join(', ')}.`;
  return `There is no such field. ${advice}`;
}

const TYPE_ADVICE: Partial<Record<string, string>> = {
  string: 'Give text. Put it in quotes if it looks like a number, or like true or false.',
  number: 'Give a number, with no quotes or unit.',
  int: 'Give a whole number.',
  boolean: 'Give true or false.',
  array: 'Give a list, with a dash before each item.',
  object: 'Give fields, indented below it, each as "field: value".',
};

/** Only while it checks does zod tell which object refused a key, so that object's fields travel as the message. */
const wordIssue: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
    return Object.keys(issue.inst.shape).join();
  }
  if (issue.input === undefined) return 'This is required.';
  if (issue.code !== 'invalid_type') return undefined;
  return issue.input === null ? 'This has no value. Give one, or remove the line.' : TYPE_ADVICE[issue.expected];
};

export interface Mistake {
  path: PropertyKey[];
  message: string;
}

export function validate<Output>(schema: z.ZodType<Output>, input: unknown): { data?: Output; mistakes: Mistake[] } {
  const { data, error } = schema.safeParse(input, { error: wordIssue });
  const mistakes = (error?.issues ?? []).flatMap((issue): Mistake[] =>
    issue.code === 'unrecognized_keys'
      ? issue.keys.map((key) => ({
          path: [...issue.path, key],
          message: describeUnknownField(key, issue.message.split(',')),
        }))
      : [issue],
  );
  return { data, mistakes };
}
