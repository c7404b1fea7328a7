# Starts as root, makes the database on a first start with only a socket file open, and then serves as `postgres`.
set -eu
if [ "$(id -u)" = 0 ]; then
  chown -R postgres "$PGDATA"
  exec setpriv --reuid=postgres --regid=postgres --clear-groups sh "$0" "$@"
fi
if [ ! -e "$PGDATA/PG_VERSION" ]; then
  echo "${POSTGRES_PASSWORD:?must be set}" >/tmp/password
  initdb --no-sync --pwfile=/tmp/password --auth-local=trust --auth-host=scram-sha-256
  pg_ctl --wait -o "-c listen_addresses=" start
  for script in /docker-entrypoint-initdb.d/*; do
    case $script in
    *.sql) psql -v ON_ERROR_STOP=1 -f "$script" ;;
    *.sh) "$script" ;;
    esac
  done
  pg_ctl --wait stop
fi
exec "$@" -c listen_addresses='*'
