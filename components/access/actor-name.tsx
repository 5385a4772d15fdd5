import type { ReactNode } from 'react';
import { cn } from '@/components/ui/class-names';
import { actorLabel, actorMark, TAILRACE, type Actor } from '@/lib/model/access/actor';

/** The mark is never cut off, and a name's direction cannot reach it, so that no name can pass for another actor. */
export function ActorName({ actor, className }: { actor: Actor; className?: string }): ReactNode {
  const mark = actorMark(actor);
  if (mark === null) return <span className={cn('text-faint', className)}>{TAILRACE.name}</span>;
  return (
    <span title={actorLabel(actor)} className={cn('inline-flex max-w-full min-w-0 items-baseline gap-1.5', className)}>
      <bdi className="truncate">{actor.name}</bdi>{' '}
      <span className="text-faint shrink-0 font-mono text-[0.6875rem] whitespace-nowrap">{mark}</span>
    </span>
  );
}

/** Of a token or a support link. Only tokens could act back when a name was all that was kept. */
export function CreatorName({ creator, createdBy }: { creator: Actor | null; createdBy: string }): ReactNode {
  return <ActorName actor={creator ?? { kind: 'token', id: null, name: createdBy }} />;
}
