import { Infinity as InfinityIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Dot } from '@/components/ui/badge';
import { cn } from '@/components/ui/class-names';
import { TONE_TEXT } from '@/components/ui/tone';
import { Explained } from '@/components/ui/tooltip';
import { useStaleMs } from './clock';
import { readAge, type Reading } from './slot-readings';

const WITH_MARK = 'inline-flex items-center gap-[0.45em]';

function Age({ ms }: { ms: number }): ReactNode {
  return <span>{readAge(ms + useStaleMs()).text}</span>;
}

export function ReadingValue({ reading }: { reading: Reading }): ReactNode {
  switch (reading.kind) {
    case 'figure':
      return <span>{reading.text}</span>;
    case 'age':
      return <Age ms={reading.ms} />;
    case 'absent':
      return <span className="text-faint font-normal">{reading.text}</span>;
    case 'unlimited':
      return (
        <span className={WITH_MARK}>
          <InfinityIcon aria-hidden className="text-faint size-[1em]" />
          {reading.text}
        </span>
      );
    case 'state': {
      const { tone, text, explanation } = reading;
      const state = (
        <span className={cn(WITH_MARK, tone !== 'ok' && TONE_TEXT[tone])}>
          <Dot tone={tone} className="size-[0.48em]" />
          {text}
        </span>
      );
      return explanation ? (
        <Explained explanation={explanation} underline={false} className="inline-flex">
          {state}
        </Explained>
      ) : (
        state
      );
    }
  }
}
