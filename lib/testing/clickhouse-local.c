// The program clickhouse-local, out of chdb's library. chdb's Node.js binding has no way to this entry, and the
// connections that it does offer refuse SYSTEM START LISTEN.
#include <stdio.h>

void *chdb_query_cmdline(int argc, char **argv);
const char *chdb_result_error(void *result);

int main(int argc, char **argv) {
  const char *error = chdb_result_error(chdb_query_cmdline(argc, argv));
  if (error) fprintf(stderr, "%s\n", error);
  return error != NULL;
}
