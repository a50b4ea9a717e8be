"""SQL that an uncommitted script or inline code passes to a driver. No script is executed."""

import shlex

import pytest

from support import commit_all, write_files
from support.in_process import InProcessProject

OPEN = "import sqlite3\ndb = sqlite3.connect('app.db')\n"
POOL = "const pool = new Pool({connectionString: process.env.DATABASE_URL})\n"
DEFAULT_URL_SCRIPT = "connect(os.getenv('DATABASE_URL', 'test.db')).execute('DROP TABLE a')"
PYTHON_CASES = [
    ("ask", OPEN + "db.execute('DELETE FROM users')"),
    ("ask", OPEN + "db.execute('delete  from users')"),
    ("ask", OPEN + 'db.execute("""\n\tDrop\n\tTable users""")'),
    ("ask", OPEN + 'db.execute("""\n\tUpdate users set plan = 1""")'),
    ("ask", OPEN + 'db.executescript("""\n  drop table users;\n  create table users (a)\n""")'),
    ("ask", OPEN + "for t in ['a', 'b']:\n    db.execute(f'DELETE FROM {t}')"),
    ("ask", OPEN + "for (t,) in rows:\n    db.execute('DROP TABLE ' + t)"),
    ("ask", OPEN + "db.execute('DROP TABLE %s' % name)"),
    ("ask", OPEN + "SQL = 'TRUNCATE a'\ndef main():\n    db.execute(text(SQL))\nmain()"),
    ("ask", OPEN + "STEPS = [\n 'SELECT 1',\n 'DROP TABLE a',\n]\nfor s in STEPS: db.execute(s)"),
    ("ask", OPEN + "db.executescript(open('fresh.sql').read())"),
    ("ask", OPEN + "db.execute('UPDATE users SET plan = ?', ('free',))"),
    ("ask", OPEN + "@cli.command()\ndef wipe():\n    db.execute('DELETE FROM a')\ncli()"),
    ("ask", "c = psycopg2.connect(dbname='shop', user='test')\nc.cursor().execute('TRUNCATE a')"),
    ("ask", "c = connect(os.environ['DATABASE_URL'])\nc.execute('DROP SCHEMA public CASCADE')"),
    ("ask", "c = connect('dbname=shop_test')\nc.execute('DROP DATABASE shop')"),
    ("ask", "DB = Path(__file__).parent / 'app.db'\nconnect(DB).execute('DELETE FROM a')"),
    ("ask", "from app import engine, Base\nBase.metadata.drop_all(engine)"),
    ("allow", OPEN + "db.execute('DELETE FROM users WHERE id = ?', (7,))"),
    ("allow", OPEN + "db.execute(\n  'DELETE FROM users '\n  'WHERE id = 7'\n)"),
    ("allow", OPEN + "q = 'DELETE FROM users'\nq += ' WHERE id = 7'\ndb.execute(q)"),
    ("allow", OPEN + "db.execute(f'DELETE FROM users {condition}')"),
    ("allow", OPEN + "db.execute('DELETE FROM users ' + condition)"),
    ("allow", OPEN + "q = 'DROP TABLE a'\nprint(q)\nq = 'SELECT 1'\ndb.execute(q)"),
    ("allow", OPEN + "db.execute('INSERT INTO log VALUES (?)', ('DROP TABLE a',))"),
    ("allow", OPEN + "# db.execute('DROP TABLE a')\nprint('DROP TABLE a')"),
    ("allow", OPEN + "db.executescript(open('tracked.sql').read())"),
    ("allow", OPEN + "def down():\n    db.execute('DROP TABLE a')\ndef up():\n    pass\nup()"),
    ("allow", OPEN + "@app.post('/x')\ndef clear():\n    db.execute('DELETE FROM a')\napp.run()"),
    ("allow", OPEN + "db.execute('CREATE TEMP TABLE t (a)')\ndb.execute('DROP TABLE t')"),
    ("allow", OPEN + "if '--reset' in sys.argv:\n    db.execute('DROP TABLE a')"),
    ("allow", OPEN + "db.execute('DELETE FROM a')\ndb.rollback()"),
    ("ask", OPEN + "db.execute('DELETE FROM a')\ndb.commit() if ok else db.rollback()"),
    ("allow", OPEN + "db.executescript('INSERT INTO b SELECT x, y FROM a; DROP TABLE a')"),
    ("ask", OPEN + "db.executescript('INSERT INTO b SELECT * FROM a WHERE x; DROP TABLE a')"),
    ("allow", "subprocess.run(['grep', 'DROP TABLE a', 'schema.txt'])"),
    ("allow", "def go(path):\n    connect(path).execute('DROP TABLE a')\ngo(':memory:')"),
    ("allow", "DB = ':memory:'\nsqlite3.connect(DB).execute('DROP TABLE a')"),
    ("allow", "e = create_engine('sqlite://')\nBase.metadata.drop_all(e)"),
    ("allow", "p = os.path.join(tempfile.mkdtemp(), 'a.db')\nconnect(p).execute('DROP TABLE a')"),
    ("allow", "c = connect(host='db', dbname='shop_test')\nc.execute('TRUNCATE a')"),
    ("allow", "c = connect(os.environ['TEST_DATABASE_URL'])\nc.execute('TRUNCATE a')"),
    ("allow", "name = 'shop_test'\nconnect('dbname=postgres').execute(f'DROP DATABASE {name}')"),
    ("allow", "connect('new.db').executescript('DROP TABLE IF EXISTS a; CREATE TABLE a (b)')"),
    ("allow", OPEN + "db.execute('ALTER TABLE a ADD COLUMN b')\ndb.execute('UPDATE a SET b = 0')"),
    ("ask", OPEN + "db.executescript('ALTER TABLE a ADD b; UPDATE a SET b = f(1, 2), c = 0')"),
    ("ask", OPEN + "db.executescript('ALTER TABLE a ADD b; UPDATE other SET b = 0')"),
    ("ask", OPEN + "db.executescript('ALTER TABLE a ADD IF NOT EXISTS b; UPDATE a SET b = 0')"),
    ("allow", OPEN + "db.execute('UPDATE {} SET a = 1'.format(t) + ' WHERE id = 1')"),
    ("allow", OPEN + "q = ['DELETE FROM a']\nq.append('WHERE b')\ndb.execute(' '.join(q))"),
    ("allow", "sp.run(['grep', 'DROP TABLE a', 'schema.txt'])"),
    ("allow", "import duckdb\nduckdb.sql('DROP TABLE IF EXISTS a')"),
    ("allow", "fakeredis.FakeRedis().flushall()"),
    ("allow", "os.environ['DATABASE_URL'] = 'sqlite:///:memory:'\nBase.metadata.drop_all(engine)"),
    ("ask", "if path != ':memory:':\n    prepare()\nconnect(path).execute('DROP TABLE a')"),
    ("ask", OPEN + "db.execute('DROP TABLE a')\ndb.rollback()"),
    ("ask", OPEN + "with db:\n    db.execute('DELETE FROM a')\ndb.rollback()"),
    ("allow", DEFAULT_URL_SCRIPT),
    ("ask", "load_dotenv()\n" + DEFAULT_URL_SCRIPT),
    ("allow", "connect('agents.db').execute('DELETE FROM a')"),
]
NODE_CASES = [
    ("allow", "const db = new PGlite()\nawait db.exec('DELETE FROM a')"),
    ("allow", "console.log(/^DELETE/.exec('DELETE FROM a'))"),
    ("ask", POOL + "await pool.query('TRUNCATE users CASCADE')"),
    ("ask", POOL + "const q = `DROP TABLE ${name}`;\npool.query(q).then(done)"),
    ("ask", "const db = new Database('app.db')\ndb.prepare('DELETE FROM a').run()"),
    ("ask", "async function main() {\n  await prisma.$executeRaw`TRUNCATE a`\n}\nmain()"),
    ("ask", "const re = /it's/\nawait prisma.$executeRawUnsafe('DELETE FROM a')"),
    ("ask", "await sql`delete from a`;\nawait sql.end()"),
    ("allow", POOL + "pool.query('DELETE FROM a ' +\n  'WHERE id = $1', [7])"),
    ("allow", POOL + "/* pool.query('DROP TABLE a') */\nconsole.log('DROP TABLE a')"),
    ("allow", POOL + "app.delete('/a', (q, r) => {\n  pool.query('DELETE FROM a')\n})"),
    (
        "allow",
        POOL + "function wipe() {\n  pool.query('DELETE FROM a')\n}\nmodule.exports = {wipe}",
    ),
    ("allow", "const db = new sqlite3.Database(':memory:')\ndb.run('DROP TABLE a')"),
    ("allow", "const config = {database: 'shop_test'}\nnew Client(config).query('TRUNCATE a')"),
]
DELETE_SCRIPT = "c = connect(os.environ['DATABASE_URL'])\nc.execute('DELETE FROM a')\n"


@pytest.fixture(scope="module")
def project(copy_project):
    project = InProcessProject(copy_project(guards="work,git,secrets,system,infra", log="off").root)
    write_files(
        project.root,
        {
            "tracked.sql": "DROP TABLE a;",
            **dict.fromkeys(("old.py", "edited.py", "worse.py"), DELETE_SCRIPT),
        },
    )
    commit_all(project.root)
    write_files(project.root, {"app.db": "rows", "fresh.sql": "DROP TABLE a;"})
    project.start_session()
    with project.agent_call():
        write_files(
            project.root,
            {"agents.db": "rows", "new.py": DELETE_SCRIPT, "tests/test_a.py": DELETE_SCRIPT},
        )
    write_files(
        project.root,
        {
            "edited.py": DELETE_SCRIPT + "print(1)",
            "worse.py": DELETE_SCRIPT + "c.execute('TRUNCATE b')",
        },
    )
    write_files(project.root, {"test_real.py": PYTHON_CASES[0][1]})
    write_files(
        project.root,
        {"option.py": OPEN + "if '--reset' in sys.argv:\n    db.execute('DROP TABLE a')"},
    )
    return project


@pytest.mark.parametrize(
    ("runner", "file", "expected", "code"),
    [("python3 -c", "job.py", *case) for case in PYTHON_CASES]
    + [("node -e", "job.js", *case) for case in NODE_CASES],
)
def test_script_and_inline_code_have_same_verdict(project, runner, file, expected, code):
    # Overwriting the previous case's file while its call is open would be reported as a loss.
    file = f"{len(list(project.root.iterdir()))}_{file}"
    write_files(project.root, {file: code})
    lines = (f"{runner} {shlex.quote(code)}", f"{runner.split()[0]} {file}")
    assert [project.evaluate_command(line) for line in lines] == [expected] * 2


@pytest.mark.parametrize(
    ("expected", "line"),
    [
        ("ask", "uv run new.py"),
        ("ask", "python -m new"),
        ("ask", "python worse.py"),
        ("ask", "python test_real.py"),
        ("ask", "python option.py --reset"),
        ("ask", "cat > a.ts <<'EOF'\ndb.query('DROP TABLE a')\nEOF\nnpx tsx a.ts"),
        ("allow", "DATABASE_URL=postgres://db/shop_test python new.py"),
        ("allow", "python old.py; python edited.py"),
        ("allow", "python tests/test_a.py; pytest new.py; cat new.py"),
    ],
)
def test_only_executed_uncommitted_scripts_are_evaluated(project, expected, line):
    assert project.evaluate_command(line) == expected


def test_environment_variable_overrides_script_default(project):
    write_files(project.root, {"job.py": DEFAULT_URL_SCRIPT})
    assert (
        project.evaluate_command("python job.py", env={"DATABASE_URL": "postgres://db/shop"})
        == "ask"
    )
