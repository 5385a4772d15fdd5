import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { isScalar, LineCounter, parseDocument, visit, type Document, type Scalar } from 'yaml';
import { SetupError } from '@/lib/host/setup-error';
import { configSchema, MAX_CONFIG_MB, type ConfigDocument } from '@/lib/model/config/document';
import { fillVariables, isOneVariable } from '@/lib/model/config/variables';
import { describeSyntaxError, isPrintableKey, validate, type Mistake } from './describe-mistakes';
import { locate } from './locate';

const MAX_FILE_BYTES = MAX_CONFIG_MB * 1024 ** 2;
/** An alias of a list of aliases multiplies, so a few lines could otherwise stand for gigabytes. */
const MAX_ALIAS_USES = 500;
const MOST_MISTAKES_SHOWN = 20;
/** Text that YAML, and JSON too, would read as something else. */
const LITERAL = /^((0|[1-9]\d*)(\.\d+)?|true|false|null)$/;

type Variables = Partial<Record<string, string>>;

interface Located {
  offset: number;
  message: string;
}

export interface ConfigFile {
  /** With the values of its variables, so it holds secrets. */
  config: ConfigDocument;
  /** An error that names each mistake with its line. */
  refuse: (mistakes: Mistake[]) => SetupError;
}

/** Windows PowerShell's `>` writes UTF-16 with a byte-order mark. */
function decode(file: string, bytes: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (!text.includes('\0')) return text.replace(/\r\n?/g, '\n');
  } catch {
    // Which other encoding it has cannot be told, and a guess could change a name.
  }
  throw new SetupError(`${file} is not UTF-8 text. Save it as UTF-8.`);
}

/** This comes after parsing, so that nothing in a variable's value is read as YAML. */
function fillScalars(document: Document, variables: Variables): { problems: Located[]; wholes: Set<unknown> } {
  const [problems, wholes] = [[] as Located[], new Set<unknown>()];
  visit(document, {
    Alias(_key, node) {
      if (node.resolve(document)) return;
      const message = 'No anchor above matches this alias. If the * is meant as text, put the value in quotes.';
      problems.push({ offset: node.range?.[0] ?? 0, message });
    },
    Scalar(key, node) {
      if (key === 'key' || typeof node.value !== 'string') return;
      if (isOneVariable(node.value)) wholes.add(node);
      const filled = fillVariables(node.value, variables);
      node.value = filled.text;
      problems.push(...filled.problems.map((message) => ({ offset: node.range?.[0] ?? 0, message })));
    },
  });
  return { problems, wholes };
}

function formatPath(path: PropertyKey[]): string {
  const parts = path.map((key) =>
    typeof key === 'number' ? `[${key}]` : `.${isPrintableKey(key) ? String(key) : '…'}`,
  );
  return parts.join('').slice(1);
}

export function parseConfigFile(file: string, bytes: Buffer, variables: Variables): ConfigFile {
  const [text, lineCounter] = [decode(file, bytes), new LineCounter()];
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, stringKeys: true });

  function refuseAt(problems: Located[]): SetupError {
    const sorted = problems.toSorted((a, b) => a.offset - b.offset);
    const lines = [
      ...new Set(sorted.map((one) => `${file}, line ${lineCounter.linePos(one.offset).line}: ${one.message}`)),
    ];
    const hidden = lines.splice(MOST_MISTAKES_SHOWN).length;
    return new SetupError([...lines, ...(hidden > 0 ? [`And ${hidden} more.`] : [])].join('\n'));
  }

  function refuse(mistakes: Mistake[]): SetupError {
    return refuseAt(
      mistakes.map(({ path, message }) => {
        const { offset, node } = locate(document, path);
        const isQuoted = isScalar(node) && node.type !== 'PLAIN' && LITERAL.test(node.source ?? '');
        return {
          offset,
          message: `${formatPath(path) || 'The file'}: ${message}${isQuoted ? ' In quotes, it is text.' : ''}`,
        };
      }),
    );
  }

  function check(): ReturnType<typeof validate<ConfigDocument>> {
    try {
      return validate(configSchema, document.toJS({ maxAliasCount: MAX_ALIAS_USES }));
    } catch {
      throw new SetupError(`${file} repeats an alias over ${MAX_ALIAS_USES} times, or has a << that names no fields.`);
    }
  }

  // What follows the first error is mostly its echo. A tag that is not known would be dropped, and its value with it.
  const [error] = [...document.errors, ...document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
  if (error) throw refuseAt([{ offset: error.pos[0], message: describeSyntaxError(error, text) }]);
  if (!document.contents) throw new SetupError(`${file} is empty. \`tailrace export\` prints a file to start from.`);
  const { problems, wholes } = fillScalars(document, variables);
  if (problems.length > 0) throw refuseAt(problems);
  const first = check();
  // A variable is text, which a password of digits has to stay. So it becomes a number only where text was refused.
  for (const { node } of first.mistakes.map(({ path }) => locate(document, path))) {
    const scalar = wholes.has(node) ? (node as Scalar) : undefined;
    const value = String(scalar?.value).trim();
    if (scalar && LITERAL.test(value)) scalar.value = JSON.parse(value);
  }
  const { data, mistakes } = first.data ? first : check();
  if (!data) throw refuse(mistakes);
  return { config: data, refuse };
}

export async function readConfigFile(file: string, variables: Variables): Promise<ConfigFile> {
  const bytes = await buffer(createReadStream(file, { end: MAX_FILE_BYTES })).catch((error: unknown) => {
    const { code = '' } = error as NodeJS.ErrnoException;
    const cause = { ENOENT: 'does not exist', EISDIR: 'is a folder' }[code] ?? `cannot be read (${code})`;
    throw new SetupError(`${file} ${cause}.`);
  });
  if (bytes.length > MAX_FILE_BYTES)
    throw new SetupError(`${file} is too large. It can have at most ${MAX_CONFIG_MB} MB.`);
  return parseConfigFile(file, bytes, variables);
}
