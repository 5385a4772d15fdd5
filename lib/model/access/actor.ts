import { z } from 'zod';

export const ACTOR_KINDS = ['token', 'person', 'tailrace'] as const;

/** Who did something. Names are chosen freely and may repeat, so only the kind and the ID tell two actors apart. */
export const actorSchema = z
  .object({
    kind: z.enum(ACTOR_KINDS).describe('A token, a person from single sign-on, or Tailrace itself.'),
    id: z
      .string()
      .nullable()
      .describe('Never used again. Null for Tailrace, and in records from before IDs were kept.'),
    name: z.string().describe('As it was at the time. Two actors may have the same.'),
  })
  .meta({ id: 'Actor' });
export type Actor = z.infer<typeof actorSchema>;

export const TAILRACE: Actor = { kind: 'tailrace', id: null, name: 'Tailrace' };

export const SHOWN_ID_LENGTH = 8;

/** What follows a name wherever it is shown, and what no choice of name can imitate or remove. Tailrace has none. */
export function actorMark({ kind, id }: Actor): string | null {
  if (kind === 'tailrace') return null;
  return id === null ? kind : `${kind} ${id.slice(0, SHOWN_ID_LENGTH)}`;
}

/** For plain text. Control characters become spaces, as one that reverses the text could move the mark. */
export function actorLabel(actor: Actor): string {
  const mark = actorMark(actor);
  return mark === null ? TAILRACE.name : `${actor.name.replace(/[\p{Cc}\p{Bidi_Control}]/gu, ' ')} (${mark})`;
}

/** The fields with which a pipeline's activity and an incident's timeline say who asked. */
export const ASKED_BY = {
  by: actorSchema.nullable().describe('Who asked; null for what Tailrace did or saw by itself.'),
  actor: z.string().nullable().describe('The name in `by`, which alone does not tell two actors apart.'),
};
type AskedBy = { by: Actor | null; actor: string | null };

export function askedBy(by: Actor | null): AskedBy {
  return { by, actor: by?.name ?? null };
}

/** Support learns that somebody asked, and not who. */
export function askedByAnyone({ by }: AskedBy): AskedBy {
  return askedBy(by && { kind: by.kind, id: null, name: 'An operator' });
}
