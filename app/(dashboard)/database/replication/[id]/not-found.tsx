export { PipelineNotFound as default } from '@/components/pipeline/pipeline-not-found';
