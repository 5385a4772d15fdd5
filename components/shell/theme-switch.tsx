'use client';

import { Monitor, Moon, Sun } from 'lucide-react';
import { useTheme } from 'next-themes';
import type { ReactNode } from 'react';
import { Segmented } from '@/components/ui/radio-group';
import { useHydrated } from '@/components/ui/use-hydrated';

const THEMES = [
  { value: 'system', label: 'System theme', icon: <Monitor aria-hidden /> },
  { value: 'light', label: 'Light theme', icon: <Sun aria-hidden /> },
  { value: 'dark', label: 'Dark theme', icon: <Moon aria-hidden /> },
];

export function ThemeSwitch(): ReactNode {
  const { theme = '', setTheme } = useTheme();
  const hydrated = useHydrated();
  return <Segmented label="Theme" value={hydrated ? theme : ''} onValueChange={setTheme} options={THEMES} />;
}
