export { DeadLink as default } from '@/components/share/dead-link';
