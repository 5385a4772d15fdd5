import {
  ArrowRightLeft,
  Bell,
  ClipboardList,
  Database,
  KeyRound,
  ScrollText,
  Siren,
  Table2,
  type LucideIcon,
} from 'lucide-react';
import { hasRole, type Role, type RoleHolder } from '@/lib/model/access/roles';
import { INCIDENTS_PATH } from '@/lib/model/incidents/paths';
import { LOGS_PATH, PIPELINES_PATH, SOURCES_PATH } from './paths';

interface PageGroup {
  title: string;
  links: { label: string; href: string; Icon: LucideIcon; role?: Role }[];
}

const NAVIGATION: PageGroup[] = [
  {
    title: 'Database',
    links: [
      { label: 'Replication', href: PIPELINES_PATH, Icon: ArrowRightLeft },
      { label: 'Sources', href: SOURCES_PATH, Icon: Database },
      { label: 'Ingests', href: '/database/ingests', Icon: Table2 },
      { label: 'Incidents', href: INCIDENTS_PATH, Icon: Siren },
    ],
  },
  { title: 'Logs', links: [{ label: 'Replication', href: LOGS_PATH, Icon: ScrollText }] },
  {
    title: 'Settings',
    links: [
      { label: 'Alerts', href: '/settings/alerts', Icon: Bell },
      { label: 'Access', href: '/settings/access', Icon: KeyRound },
      { label: 'Audit log', href: '/settings/audit', Icon: ClipboardList, role: 'admin' },
    ],
  },
];

/** The pages that the reader may open, as the sidebar and the command palette list them. */
export function navigationFor(reader: RoleHolder | null): PageGroup[] {
  return NAVIGATION.map(({ title, links }) => ({
    title,
    links: links.filter(({ role }) => !role || (reader !== null && hasRole(reader, role))),
  }));
}
