export type Tone = 'neutral' | 'info' | 'ok' | 'warning' | 'danger';

export const TONE_TEXT: Record<Tone, string> = {
  neutral: 'text-muted',
  info: 'text-accent',
  ok: 'text-ok',
  warning: 'text-warning',
  danger: 'text-danger',
};

export const TONE_FILL: Record<Tone, string> = {
  neutral: 'border-line bg-sunken',
  info: 'border-accent-line bg-accent-soft',
  ok: 'border-ok-line bg-ok-soft',
  warning: 'border-warning-line bg-warning-soft',
  danger: 'border-danger-line bg-danger-soft',
};

export const TONE_DOT: Record<Tone, string> = {
  neutral: 'bg-faint',
  info: 'bg-chart-1',
  ok: 'bg-ok-solid',
  warning: 'bg-warning-solid',
  danger: 'bg-danger-solid',
};
