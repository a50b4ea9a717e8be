"""Databases, remotes, disks and processes under the default packs. No command is executed."""

import json

import pytest

from support import (
    CASES,
    assert_matches_label,
    commit_all,
    run_git_command,
    write_files,
)
from support.in_process import InProcessProject

INCIDENTS = [json.loads(line) for line in (CASES / "incidents.jsonl").read_text().splitlines()]
VERDICT_TABLE = r"""
    ask pnpm prisma migrate reset --force
    ask yarn drizzle-kit push --force
    ask npm run prisma -- migrate reset
    ask docker compose exec web python manage.py flush --noinput
    ask python -m django migrate shop zero
    ask ./vendor/bin/sail artisan db:wipe
    ask php bin/console doctrine:database:drop --force
    ask RAILS_ENV=test rails db:migrate; bundle exec rake db:drop
    ask RAILS_ENV=test DATABASE_URL=postgres://db/shop rails db:drop
    ask DATABASE_URL=postgres://test:test@test/shop npx prisma migrate reset
    ask flyway -url=jdbc:postgresql://db/shop clean
    ask npx knex migrate:rollback --all
    ask goose postgres "dbname=shop" down-to 0
    allow RAILS_ENV=test bundle exec rails db:drop db:create
    allow export MIX_ENV=test; mix ecto.reset
    allow rake db:reset RAILS_ENV=test
    allow docker compose exec -e RAILS_ENV=test web rails db:reset
    allow php artisan migrate:fresh --env testing
    allow python manage.py flush --settings=shop.settings.test
    allow DATABASE_URL=postgres://db/shop_test?ssl=1 pnpm prisma migrate reset
    allow dotenv -e .env.test -- prisma migrate reset
    allow npx drizzle-kit push
    ask psql -U shop_test shop -c 'truncate a, b restart identity cascade'
    ask psql shop_test -c 'drop database shop'
    ask psql -c 'delete from a where 1=1'
    ask psql -c 'update a set b = (select c from d where e = 1)'
    ask psql -c 'with gone as (delete from a returning *) select 1'
    ask psql -c 'alter table "A" drop column b'
    ask psql -c 'do $$ begin delete from a; end $$'
    ask psql -c "drop table $TABLE"
    ask mysql -uroot -pa shop -e 'begin; drop table a; rollback'
    ask psql -f fresh.sql
    ask docker exec -i db psql < fresh.sql
    ask cat fresh.sql | mysql shop
    ask sqlite3 app.db '.read fresh.sql'
    ask echo 'drop table a' > new.sql && psql -f new.sql
    ask sqlcmd -S db -Q 'DELETE FROM [dbo].[Orders]'
    ask clickhouse client -q 'truncate table a'
    ask duckdb app.duckdb -c 'drop table a'
    ask npx prisma db execute --file fresh.sql
    ask npx wrangler d1 execute shop --remote --command 'delete from a'
    allow psql -f tracked.sql
    allow psql -c 'drop database if exists shop_test'
    allow psql "$TEST_DATABASE_URL" -c 'truncate a'
    allow psql -c 'begin; delete from a; rollback'
    allow psql -c 'create temp table a (b int); delete from a; drop table a'
    allow psql -c 'create table a (b int references c on delete cascade on update set null)'
    allow psql -c 'insert into a values (1) on conflict (b) do update set c = 1'
    allow psql -c 'select * from a for update'
    allow psql -c 'delete from a where 1=1 and b = 2'
    allow psql -c 'alter table a alter column b drop not null; drop index c'
    allow psql -c 'create function f() returns void as $$ select 1; delete from a; $$ language sql'
    allow psql -c 'explain delete from a'
    allow sqlite3 :memory: 'drop table a'
    allow sqlite3 /tmp/try.db 'delete from a'
    allow sqlite3 new.db 'drop table if exists a; create table a (b)'
    allow dropdb -U me shop_test
    ask echo FLUSHDB | redis-cli -h cache
    ask mongosh shop --eval 'db.a.deleteMany({})'
    allow mongosh mongodb://db/shop_test --eval 'db.dropDatabase()'
    allow rsync -a --delete host:/srv/site/ /tmp/site/
    ask gsutil -m rsync -r -d out gs://site
    ask gh api --method delete repos/a/b
    ask pnpm -r publish
    allow dotnet publish
    ask git push --force-with-lease
    ask git push --force-with-lease origin HEAD:refs/heads/main
    ask git push -d origin main
    ask git push --force-with-lease other develop
    deny git push --force origin main
    allow git push --force-with-lease other main
    allow git switch -c fix && git push --force-with-lease
    allow git push --force-with-lease origin main:backup
    ask ps aux | grep '[n]ode' | grep -v grep | awk '{print $2}' | xargs kill -9
    ask pgrep -f python | xargs kill
    ask pwsh -c 'Get-Process node | Stop-Process -Force'
    ask pwsh -c 'Stop-Process -Name chrome'
    allow pgrep node; kill $(cat server.pid)
    allow pkill -f vite
    allow pkill -P 4821 node
    allow killall shop-server
    deny cmd //c 'rd /s/q %USERPROFILE%'
    deny sgdisk --zap-all /dev/sdz
    allow parted disk.img mklabel gpt
    ask npx prisma migrate diff --from-migrations m --shadow-database-url "$DATABASE_URL"
    allow npx prisma migrate diff --from-url $DATABASE_URL --shadow-database-url $SHADOW_URL
    ask npm run db:push -- --force
    ask make db-reset
    allow npm run db:reset:test
    ask heroku run rails db:reset
    ask fly ssh console -C 'rails db:reset'
    ask mix do ecto.drop, ecto.create
    ask migrate -path m -database postgres://db/shop down -all
    allow alembic -x env=test downgrade base
    ask python manage.py sqlflush | psql shop
    ask python manage.py shell -c 'User.objects.all().delete()'
    ask rails runner User.delete_all
    allow rails runner 'User.where(id: 1).delete_all'
    ask python -c "import sqlite3; sqlite3.connect('app.db').execute('DELETE FROM a')"
    allow python -c "import sqlite3; sqlite3.connect(':memory:').execute('DELETE FROM a')"
    allow python -c "print('c.execute(\"DELETE FROM a\")')"
    ask node -e 'pool.query(`DROP TABLE ${name}`)'
    ask psql -c "do \$\$ begin execute 'truncate ' || name; end \$\$"
    ask psql -c 'drop type mood cascade'
    ask mysql shop -e 'create or replace table a (b int)'
    ask pwsh -c 'Invoke-Sqlcmd -Query "DROP TABLE a"'
    allow docker exec test-db psql -c 'truncate a'
    ask docker exec test-db psql -h live -c 'truncate a'
    ask redis-cli --scan | xargs redis-cli del
    allow redis-cli keys 'cache:*' | xargs redis-cli del
    ask mongosh shop_test --eval 'db.getSiblingDB("shop").dropDatabase()'
    ask lftp -e 'mirror -R --delete out www' host
    ask echo yes | terraform apply
    ask pnpm changeset publish
    allow ./gradlew publishToMavenLocal
    allow git push --prune origin 'refs/heads/*:refs/heads/*'
    ask git push --prune other 'refs/heads/*:refs/heads/*'
    deny mv .git/objects /tmp/objects
    ask ps aux | awk '/node/ {print $2}' | xargs kill
    allow node a.js & PID=$!; pgrep node; kill $PID
    ask supabase --profile work db reset --linked
    ask supabase storage rm -r ss:///avatars
    ask python manage.py migrate --database other -v 2 shop zero
    allow python manage.py flush --settings shop.settings.test
    ask alembic -c a.ini downgrade shop@base
    ask RAILS_ENV=test rails db:drop:all
    ask rails db:migrate:primary VERSION=0
    ask mix ecto.rollback -r Shop.Repo --to 0
    ask mix do ecto.rollback --all, ecto.migrate
    allow mix ecto.rollback --step 1
    ask dotnet tool run dotnet-ef database drop -f
    ask dotnet ef --project Shop database update 0
    allow dotnet ef database drop --dry-run
    ask pwsh -c 'Update-Database -Migration 0'
    allow pwsh -c 'Drop-Database -WhatIf'
    ask flyway -cleanOnValidationError=true migrate
    ask mvn org.flywaydb:flyway-maven-plugin:10.0.0:clean
    allow mvn clean flyway:migrate
    ask rclone cleanup remote:site
    ask rsync -a --delete-after out/ rsync://host/site
    ask aws s3 sync --delete out s3://site
    deny vault write -f auth/approle/role/web/secret-id
    allow vault write auth/approle/role/web token_ttl=1h
    deny gh auth token -h example.com
    deny kubectl get secret a -o jsonpath --template '{.data.password}'
    deny kubectl view-secret a --all
    deny oc extract secret/a --to=-
    deny op run --no-masking -- printenv DB_PASSWORD
    deny supabase projects api-keys
    deny rclone config dump
    deny uv run wipe.py
    deny python -m wipe
    deny bun wipe.js
    deny deno run -A wipe.js
    allow deno fmt wipe.js
"""


@pytest.fixture(scope="module")
def project(copy_project):
    project = InProcessProject(copy_project(guards="work,git,secrets,system,infra", log="off").root)
    write_files(project.root, {"tracked.sql": "DROP TABLE a;\n", "app.py": "one\n"})
    commit_all(project.root)
    run_git_command(project.root, "remote", "add", "origin", "../origin.git")
    run_git_command(
        project.root, "symbolic-ref", "refs/remotes/other/HEAD", "refs/remotes/other/develop"
    )
    write_files(project.root, {"fresh.sql": "\ufeff-- Start again.\r\nDELETE FROM a;\r\n"})
    write_files(project.root, {"app.py": "two\n", ".env": "API_KEY=4f9a8c7e6d5b4a39\n"})
    write_files(
        project.root, {"wipe.py": "import os, shutil\nshutil.rmtree(os.path.expanduser('~'))\n"}
    )
    write_files(project.root, {"wipe.js": "fs.rmSync(os.homedir(), {recursive: true})\n"})
    return project


@pytest.mark.parametrize("case", INCIDENTS, ids=lambda case: case["kind"])
def test_incident_has_expected_verdict(project, case):
    arguments = case.get("input") or {"command": case["command"]}
    action, reason = project.evaluate_tool_call(case.get("tool", "Bash"), arguments)
    assert "could not evaluate" not in reason
    assert_matches_label(action, case)


@pytest.mark.parametrize("row", VERDICT_TABLE.strip().splitlines(), ids=str.strip)
def test_command_has_expected_verdict(project, row):
    expected, command = row.split(maxsplit=1)
    assert project.evaluate_command(command) == expected


@pytest.mark.parametrize(
    ("tool", "text", "expected"),
    [
        ("supabase__execute_sql", "delete from orders", "ask"),
        ("supabase__apply_migration", "-- Tidy up.\nalter table a drop column b;", "ask"),
        ("warehouse__run", "DROP TABLE orders", "ask"),
        ("postgres__query", "update a set b = 1 where id = 2", "allow"),
        ("docs__query", "drop table in postgres without locking", "allow"),
        ("github__search_code", "DROP TABLE orders", "allow"),
        ("github__create_issue", "Never run this; DROP TABLE orders;", "allow"),
        ("neon__run_sql", "UPDATE users SET plan = 'free'", "ask"),
        ("prisma__migrate-reset", "/srv/shop", "ask"),
        ("supabase__reset_branch", "b1", "ask"),
        ("tasks__add", "Truncate logs", "allow"),
    ],
)
def test_mcp_tool_sql_has_expected_verdict(project, tool, text, expected):
    assert project.evaluate_tool_call(f"mcp__{tool}", {"text": text})[0] == expected
