import { route } from '@/app/api/handler';
import { readAttention } from '@/lib/control/read-attention';

export const GET = route('viewer', ({ store }) => readAttention(store));
