// The words that every kind of channel gives an alert.
import type { Alert } from './api';

export function verdict({ change, severity, ending = 'recovered' }: Alert): { mark: string; word: string } {
  if (change === 'resolved')
    return ending === 'recovered' ? { mark: '🟢', word: 'Resolved' } : { mark: '⚪', word: 'Closed' };
  if (change === 'worsened') return { mark: '🔴', word: 'Now critical' };
  return {
    critical: { mark: '🔴', word: 'Critical' },
    warning: { mark: '🟠', word: 'Warning' },
    info: { mark: '🔵', word: 'Notice' },
  }[severity];
}

/** Such as `Pipeline: Orders`, for each thing that the alert is about. */
export function subjectLines({ pipeline, source, slot }: Alert): string[] {
  return Object.entries({ Pipeline: pipeline, Source: source, Slot: slot }).flatMap(([label, name]) =>
    name === null ? [] : `${label}: ${name}`,
  );
}

/** One line, for a list in which nothing else says what the alert is about. */
export function headline({ title, pipeline, source }: Alert): string {
  const about = pipeline ?? source;
  return (about === null ? title : `${title} (${about})`).replace(/[\s\p{Cc}]+/gu, ' ');
}
