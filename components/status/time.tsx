'use client';

import type { ReactNode } from 'react';
import { cn } from '@/components/ui/class-names';
import { Tooltip } from '@/components/ui/tooltip';
import { useHydrated } from '@/components/ui/use-hydrated';
import { formatAge, formatTime, formatWait, type TimeStyle } from '@/lib/model/format';
import { useClock } from './clock';

interface TimeProps {
  at: string | number;
  className?: string;
}

function ExactTime({ at }: TimeProps): ReactNode {
  const local = formatTime(at, 'exact');
  const utc = formatTime(at, 'exact', 'UTC');
  return (
    <>
      {local}
      {utc !== local && <span className="text-faint block">{utc}</span>}
    </>
  );
}

function Time({ at, className, children }: TimeProps & { children: ReactNode }): ReactNode {
  return (
    <Tooltip content={<ExactTime at={at} />}>
      <time dateTime={new Date(at).toISOString()} className={cn('whitespace-nowrap', className)}>
        {children}
      </time>
    </Tooltip>
  );
}

/** "12 s ago", or with `future` "in 12 s", exact on hover. */
export function RelativeTime({ future, ...props }: TimeProps & { future?: boolean }): ReactNode {
  const ageMs = useClock().nowMs - new Date(props.at).getTime();
  return <Time {...props}>{future ? formatWait(-ageMs) : formatAge(ageMs)}</Time>;
}

/** A time of day in the browser's zone. The server does not know that zone, so the first paint is in UTC. */
export function Timestamp({ style = 'dayAndSecond', ...props }: TimeProps & { style?: TimeStyle }): ReactNode {
  const timeZone = useHydrated() ? undefined : 'UTC';
  return <Time {...props}>{formatTime(props.at, style, timeZone)}</Time>;
}
