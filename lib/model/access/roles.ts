/** Each role may do all that the ones before it may. */
export const ROLES = ['viewer', 'operator', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export const ROLE_LABELS: Record<Role, { label: string; description: string }> = {
  viewer: {
    label: 'Viewer',
    description: 'Reads the dashboard, the API and metrics, but no row values. Changes nothing.',
  },
  operator: {
    label: 'Operator',
    description:
      'Also reads errors in full and example keys, and starts, stops, restarts, repairs, verifies and shares.',
  },
  admin: { label: 'Admin', description: 'Also manages connections, pipelines, alerts, tokens and people.' },
};

/** A token or a person, by name. */
export interface RoleHolder {
  name: string;
  role: Role;
}

export function hasRole(actor: RoleHolder, needed: Role): boolean {
  return ROLES.indexOf(actor.role) >= ROLES.indexOf(needed);
}

export function roleNeeded({ role }: RoleHolder, needed: Role): string {
  return `This needs the ${needed} role, and you have the ${role} role.`;
}
