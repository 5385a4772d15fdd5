import { toast } from 'sonner';
import type { ShownError } from '@/components/ui/notice';

/** For a request that has no dialog or form in which to show its failure. `deed` follows "Could not". */
export function toastFailure(deed: string, { message, hint }: ShownError): void {
  toast.error(`Could not ${deed}`, { description: hint ? `${message} ${hint}` : message });
}
