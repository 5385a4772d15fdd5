import type { VerificationReport } from '@/lib/engine/contract/report';

/** In a table with no key an example is a whole row, which can be of any size. */
const LONGEST_KEY = 300;

type Verdict = VerificationReport['tables'][number];

function shortened(verdict: Verdict): Verdict {
  const cut = (key: string): string => (key.length > LONGEST_KEY ? `${key.slice(0, LONGEST_KEY)}…` : key);
  return { ...verdict, examples: verdict.examples.map(({ key, kind }) => ({ key: cut(key), kind })) };
}

/** A verification's reports on their way to the store. Each carries only its new verdicts, so none may be dropped. */
export class WaitingVerdicts {
  hasNews = false;
  #latest: Omit<VerificationReport, 'tables'> | undefined;
  readonly #verdicts = new Map<number, Verdict>();

  add({ tables, ...latest }: VerificationReport): void {
    if (latest.id !== this.#latest?.id) this.#verdicts.clear();
    this.hasNews ||= tables.length > 0 || JSON.stringify(latest) !== JSON.stringify(this.#latest);
    this.#latest = latest;
    for (const verdict of tables) this.#verdicts.set(verdict.oid, shortened(verdict));
  }

  take(): VerificationReport | undefined {
    const report = this.hasNews && this.#latest ? { ...this.#latest, tables: [...this.#verdicts.values()] } : undefined;
    this.hasNews = false;
    this.#verdicts.clear();
    return report;
  }
}
