export { DeadLink as default } from '@/components/support/dead-link';
