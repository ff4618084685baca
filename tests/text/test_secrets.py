import json
import random
import string

import pytest

from tests.support.data import OUTSIDE
from think_tui.text.secrets import mask, masked


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(length + seed).choices(alphabet, k=length))


PREFIXES = ["sk-", "sk-proj-", "sk-ant-api03-", "ghp_", "github_pat_", "glpat-", "AIza", "ya29.", "xoxb-1", "sk_live_"]
PREFIXES += ["whsec_", "npm_", "pypi-Ag", "hf_", "tvly-", "tvly-dev-", "gsk_", "GOCSPX-"]
TOKENS = [prefix + noise(48) for prefix in PREFIXES]
TOKENS += ["AK" + "IA" + noise(16, string.ascii_uppercase), ".".join(["ey" + "J" + noise(20)] * 2 + [noise(43)])]
KEY, PASSWORD, WORD = noise(32), noise(6) + "#9" + noise(4), "sword" + "fish"
GIVEN = [
    *[(each, secret) for secret in (PASSWORD, WORD) for each in (
        "DB_PASSWORD=§", "export PGPASSWORD='§' && psql", "DB_PASS=§\nPORT=1", '{"password": "§", "a": 1}',
        '{\\"password\\": \\"§\\"}', "run --password § --verbose", "run --db-password=§", "db:\n  password: §\n  a: 1",
        "  POSTGRES_PASSWORD: §", "Server=db;User Id=sa;Password=§;Pooling=true", "postgres://app:§@db:5432/app",
        "redis://:§@cache", 'password: str = "§"', 'password := "§"', "curl -s -u me:§ localhost", "mysql -u me -p§ db",
        "İİ é password = '§'", 'env["DB_PASSWORD"] = "§"', '["--password", "§"]', "host=db user=me password=§ port=1",
        "[db]\npassword=§\n", "spring.datasource.password=§", "- `DB_PASSWORD`: `§`", "**DB_PASSWORD**=`§`",
        "\x1b[01;31m\x1b[KDB_PASSWORD\x1b[m\x1b[K=§\n", "{ password: \x1b[32m'§'\x1b[39m }",
    )],
    *[(each, KEY) for each in (
        '"api_key": "§"', "apiKey: '§',", "X-Api-Key: §", "CLIENT_SECRET=§", "/v1?access_token=§&page=2", "--token §",
        "Authorization: Bearer §", '-H "authorization: Basic §"', '"Authorization": "token §"', "AccountKey=§;A=b",
        "//registry/:_authToken=§", "a\\nAPI_KEY=§\\nb",
    )],
    *[(each, KEY) for each in (
        "STRIPE_KEY=§", "GITHUB_TOKEN_RO=§", "ENV API_KEY §", "https://§@host/a", "Cookie: a=b; session=§; c=d",
        "/v1?key=§&a=1", "<apiKey>§</apiKey>", "client-key-data: §", "My API key is §.", "**API key:** `§`",
        "- name: API_KEY\n  value: §", '{"name":"API_KEY","value":"§"}', "define('AUTH_KEY', '§');",
    )],
    *[(each, PASSWORD) for each in (
        "DB_PW=§", "DB_PASSWORD_PROD=§", "CREATE USER a WITH PASSWORD '§';", "redis-cli -a § ping", "a:§@tcp(db)/x",
        "The password is `§`.", "openssl rsa -passin pass:§", "auth=('me', '§')", "<password>§</password>",
    )],
    *[(f"{each}… and on", secret) for each, secret in (
        ("use §", TOKENS[3][:15]), ("§", TOKENS[-2][:12]), ("postgres://app:§", WORD), ('password="§', WORD),
        ("DB_PASSWORD=§", WORD[:6]),
    )],
    *[(each, secret) for secret in (PASSWORD, WORD) for each in (
        "gh secret set DEPLOY --body §", 'gh secret set -R a/b DEPLOY -b"§"', "echo § | gh secret set DEPLOY",
        "gh secret set DEPLOY <<< '§'", "az login -u me -p § --tenant t", "az login \\\n  -p '§'",
        "podman login -p § a",
        "mongosh db -u me -p §", "mongodump -p§", "sqlcmd -S db -U sa -P '§' -Q x", "zip -P § a.zip a", "mariadb -p§",
        "htpasswd -b .htpasswd me §", "htpasswd -c -B -C 10 -b f me '§' && ls", "htpasswd -nbB me § > f",
        "echo § | docker login -u me --password-stdin", "printf '%s' \"§\" | helm registry login a --password-stdin",
        "echo -n '§' | sudo -S apt update", "echo §|sudo -kS ls", "sudo -S ls <<< §", "echo 'me:§' | sudo chpasswd",
        "echo me:§ | chpasswd", "chpasswd <<< 'me:§'", "chpasswd <<EOF\nme:§\nEOF",
        "SESSION_SALT=§", "ldapsearch -w § x", 'mongosh "mongodb://h/db?a=1&b=2" -p §', "echo § | sudo -u root -S ls",
        'sqlcmd.exe -Q "select 1;" -P §', "sudo -S ls <<'EOF'\n§\nEOF", 'echo "${USER}:§" | chpasswd',
        "chpasswd <<EOF\nme:$A\nyou:§\nEOF\nls", "docker run --entrypoint htpasswd httpd:2 -Bbn me §",
        "kubectl create secret generic a --from-literal=db=§", 'The passphrase is "§".', "Le mot de passe est « § ».",
    )],
    *[(each, noise(5) + "-4471x") for each in (
        "vault login §", "vault login -no-print token=§", "The key's passphrase was § last time.", "--pwd §",
        "The password for the staging database is §.", "Зайди, пароль это §", "Для почты пароль: §",
        "пароль от базы — §", "пароль от базы §", "vault login -address https://localhost §",
        "Das Passwort lautet §.", "Das Datenbankpasswort ist §", "Mot de passe : §", "La contraseña es §, gracias",
        "A senha do banco é §.", "La password è §", "Het wachtwoord is §", "Hasło to §", "Şifre: §", "Mật khẩu là §",
        "数据库密码是§，请登录", "密码：§", "パスワードは§です", "비밀번호는 §입니다",
        "पासवर्ड § है", "Kata sandi adalah §",
    )],
    ("The passphrase is '§', I think", "correct horse " + "battery staple"),
    ("the passphrase is §. Go on", "correct horse " + "battery staple"),
    ("gh secret set A --body '§'", "two " + "words"),
    ("my password is §", "hunter" + "2"),
    ("postgres://app:§@db/x", "p@" + noise(3) + "/" + noise(4)),
    ("JWT_SECRET=§", "correct-horse-" + "battery"),
    ("aws_secret_access_key = §", "/" + noise(19) + "+" + noise(19, seed=1)),
    ("API_KEY=§", noise(32, "0123456789abcdef")),
    ("https://me:§@host/a@b", noise(5) + "@" + noise(6)),
]  # fmt: skip
HARMLESS = [
    "password = get_password()", "token: string", "password: string;", "password: Optional[str] = None",
    "connect(password=password, token=token)", "password = form.password", "password: hashedPassword,",
    "DB_PASSWORD=$DB_PASSWORD", "DB_PASSWORD=${PASSWORD:-}", 'API_KEY="<your key>"', "API_KEY=your-api-key-here",
    "token: ${{ secrets.GITHUB_TOKEN }}", 'api_key = os.environ["API_KEY"]', '"password": "Password is required"',
    "postgres://user:${PASSWORD}@db", "postgres://user:password@db", "http://localhost:8080/@me", "git@host:a/b.git",
    "Authorization: Bearer $TOKEN", "Bearer authentication", "--- PASS: TestLogin (0.01s)", "PWD=/home/me", "pwd: /a/b",
    "max_tokens=4096", '"input_tokens": 123456789', f'"next_page_token": "{KEY}"', f'"cache_key": "{KEY}"',
    "commit " + noise(40, "0123456789abcdef"), "id: 123e4567-e89b-42d3-a456-426614174000", "toolu_" + noise(24),
    "task-" + noise(30), "sk-learn-is-a-library-for-learning", "sk-" + "x" * 40, "if password == other2:",
    "--password-file secrets.txt", "--password --verbose", "the password is wrong", "token = base64Token",
    'TOKEN = "access_token"', "secret: my-tls-secret", '"-----BEGIN ' + 'PRIVATE KEY-----" starts a key',
    "password: bcrypt.hash(x, 10)", "Password: *password,", "pass the --password flag to it",
    f"CACHE_KEY={KEY}", f"STRIPE_PUBLISHABLE_KEY={KEY}", f"AWS_KEY_ID={KEY}", "mysql -h db -P3306", "token is expired",
    "http://localhost:8080…", "keys start with sk-ant-…", "token = get_tok…", "the password is bcrypt.hash2(x)",
    "postgres://db:5432/app?user=a@b", "<password>${PASSWORD}</password>", "PASS tests/v2/cart.test.ts",
    "`--password` takes a value", "- `password`: the login", "- **password**: `string`", "\x1b[31mpassword\x1b[0m",
    "def load(self, password: bytes):", "private_key: Ed25519PrivateKey", "--- PASS: TestSyncOverSSHShimV2AndV3",
    "run --pwd /some/folder", "run --pwd some/folder", "run --pwd=src/app2", '{"pwd": "C:\\\\work"}', "pwd: src/app",
    'gh secret set A --body "$A"', "gh secret set A < key.pem", "vault login fails", "vault login -method=oidc",
    "az login -p $SECRET", "mongosh --port 27017", "mongosh -p --quiet", "sqlcmd -p -Q x", "unzip -p a.zip name",
    "htpasswd -c file user", 'echo "$TOKEN" | docker login --password-stdin', "echo done | sudo -s", "SALT_ROUNDS=12",
    "docker run --name mongo -p 27017:27017 mongo", "The passphrase is stored inside your keychain.",
    "echo text | sudo tee file", "salt = bcrypt.gensalt()", "I think the passphrase is wrong for it.", "密码是错误的",
    "Похоже, пароль это другое поле.", "Das Passwort ist abgelaufen.", "password hashing is argon2id", "la clave es id",
    "the passphrase is argon2id", 'the password is "required"', "the passphrase is 12-character",
]  # fmt: skip


def private_key(lines):
    return ["-----BEGIN RSA " + "PRIVATE KEY-----", *lines, "-----END RSA " + "PRIVATE KEY-----"]


BODY = [noise(30) + "+/" + noise(32), noise(64), noise(6) + "=="]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
def test_a_provider_token_is_masked_wherever_it_stands(token):
    for form in ["§", "use §, then", 'KEY="§"', "a\\n§\\n", "a\n-§", "+§", "é§", "https://§@host", "API_KEY=§"]:
        assert mask(form.replace("§", token)) == (form.replace("§", "[secret]"), 1)


@pytest.mark.parametrize("form", ["\x1b[32m§\x1b[0m", "\x1b[1m\x1b[32ma \x1b[m§\x1b[0m b", "fix-§", "key_§.txt"])
def test_a_token_is_masked_in_colour_and_in_a_name(form):
    assert mask(form.replace("§", TOKENS[3])) == (form.replace("§", "[secret]"), 1)


@pytest.mark.parametrize(("form", "secret"), GIVEN)
def test_a_value_given_to_a_secret_name_is_masked(form, secret):
    assert mask(form.replace("§", secret)) == (form.replace("§", "[secret]"), 1)


@pytest.mark.parametrize("text", HARMLESS)
def test_code_ids_and_placeholders_are_left_alone(text):
    assert mask(text) == (text, 0)


@pytest.mark.parametrize("between", ["\n", "\r\n", "\n+", "\n-", "\n+  ", "\\n", "\\n+", '\\n" +\n  "', " ", "\n  12→"])
def test_a_private_key_is_masked_line_by_line(between):
    assert mask(between.join(["a", *private_key(BODY), "b"])) == (
        between.join(["a", *private_key(["[secret]"] * 3), "b"]),
        1,
    )


def test_a_private_key_that_is_cut_off_is_masked_and_the_words_after_it_are_not():
    header = private_key([])[0]
    assert mask(f"{header}\n{BODY[0]}\n{BODY[1]}\nand so on") == (f"{header}\n[secret]\n[secret]\nand so on", 1)
    assert mask(f"{header} {BODY[0]} {BODY[1][:9]}…") == (f"{header} [secret] [secret]…", 1)


def test_parsed_json_is_masked_by_its_keys_too_and_is_not_changed():
    def shaped(password, token):
        return {"env": {"DB_PASSWORD": password, token: [1, None]}, "argv": ["--password", password, f"a {token}"]}

    value = shaped(PASSWORD, TOKENS[0])
    assert masked(value) == shaped("[secret]", "[secret]")
    assert value == shaped(PASSWORD, TOKENS[0])


def test_json_of_any_depth_is_masked():
    value = TOKENS[0]
    for _ in range(5000):
        value = [value]
    value = masked(value)
    for _ in range(5000):
        (value,) = value
    assert value == "[secret]"


@pytest.mark.parametrize("seed", range(10))
def test_masking_twice_changes_nothing_and_lines_are_kept(seed):
    rng = random.Random(seed)
    pieces = [*TOKENS, *HARMLESS, *private_key(BODY), *(form.replace("§", secret) for form, secret in GIVEN)]
    for _ in range(200):
        text = "".join(
            each[rng.choice([0, 0, 3]) :] + rng.choice(["", " ", "\n", '"']) for each in rng.sample(pieces, 5)
        )
        once = mask(text)[0]
        assert mask(once) == (once, 0)
        assert once.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "piece", ["password=", "token:", "sk-", "eyJ", "://a:", "curl ", "\\", "a…", private_key([])[0]]
)
def test_a_secret_is_found_after_a_long_run_of_near_misses(piece):
    assert mask(f"{piece * 5000}\n. {TOKENS[3]}")[0].endswith("\n. [secret]")


def test_real_conversations_are_left_alone():
    if not (logs := sorted((OUTSIDE / "long-logs").glob("c*.jsonl"))):
        pytest.skip("needs recordings of real conversations")
    records = [json.loads(line) for log in logs for line in log.read_bytes().splitlines()]
    assert [each for each in records if masked(each) != each] == []
