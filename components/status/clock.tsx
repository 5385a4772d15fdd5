'use client';

import { createContext, use, useEffect, useState, type ReactNode } from 'react';

/** A smaller difference from the server's clock is the time that the page took to load. */
const SKEW_WORTH_CORRECTING_MS = 10_000;

interface Clock {
  /** By the server's clock. */
  nowMs: number;
  /** What to add to a time that was read from the browser's clock. */
  offsetMs: number;
}

const ClockContext = createContext<Clock>({ nowMs: 0, offsetMs: 0 });

/**
 * One clock for every age on the page. It starts at the server's time, so that hydration finds the same text, and
 * stays with it, so that a browser whose clock is wrong does not show fresh data as old.
 */
export function ClockProvider({ serverNowMs, children }: { serverNowMs: number; children: ReactNode }): ReactNode {
  const [clock, setClock] = useState<Clock>({ nowMs: serverNowMs, offsetMs: 0 });
  useEffect(() => {
    const skewMs = serverNowMs - Date.now();
    const offsetMs = Math.abs(skewMs) > SKEW_WORTH_CORRECTING_MS ? skewMs : 0;
    const timer = setInterval(() => {
      setClock({ nowMs: Date.now() + offsetMs, offsetMs });
    }, 1000);
    return () => {
      clearInterval(timer);
    };
  }, [serverNowMs]);
  return <ClockContext value={clock}>{children}</ClockContext>;
}

/** Renders its caller again every second, so call it in small components. */
export function useClock(): Clock {
  return use(ClockContext);
}

/** When the figures below it were last read, by the browser's clock. Zero if that is not known. */
export const ReadAtContext = createContext(0);

/** Up to this age a reading is as fresh as polling makes it. */
const FRESH_MS = 4000;

/** What to add to an age that the server measured, once the page has stopped refreshing it. */
export function useStaleMs(): number {
  const { nowMs, offsetMs } = useClock();
  const readAtMs = use(ReadAtContext);
  const sinceMs = nowMs - offsetMs - readAtMs;
  return readAtMs > 0 && sinceMs > FRESH_MS ? sinceMs : 0;
}
