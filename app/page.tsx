import { redirect } from 'next/navigation';
import { PIPELINES_PATH } from '@/components/shell/paths';

export default function Home(): never {
  redirect(PIPELINES_PATH);
}
