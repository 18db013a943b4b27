// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the templates of other programs
// What `redact()` takes out with no options, and what it leaves.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import { ROOT } from "@toolpipe/fixtures/helpers";
import { redact } from "@toolpipe/redact";
import fc from "fast-check";
import { expect, test } from "vitest";

const { conceal } = redact();
const [BEGIN, END] = ["BEGIN", "END"].map((word) => `-----${word} PRIVATE KEY-----`);
const BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC";
/** A text with `«` and `»` round each secret: as it is sent, and as it has to arrive. */
const sides = (marked) => [marked.replace(/[«»]/g, ""), marked.replace(/«.*?»/gs, "[redacted]")];

const IN_JSON = [
  '{"password":"«Sunshine»","client_secret":"«made-up-word»","token":"«made-up-value»","user":"ann"}',
  '{"password":"«the quick brown fox»","pwd":"«!@#$%^&*»","passwords":["«hunter22»"]}',
  '{"credentials":{"user":"ann","password":"«b1b2»"}}',
  '{"Authorization":["Basic «YW5uOm1hZGUtdXA=»"],"Accept":["*/*"]}',
  '[["X-Api-Key","«made-up-word»"],["Accept","text/plain"]]',
  '[{"name":"DB_PASSWORD","value":"«sunshine»"},{"name":"DB_USER","value":"ann"}]',
  '[{"value":"«sunshine»","key":"adminPassword"},{"value":"«moonlight»","type":"secret"},{"value":"plain","type":"text"}]',
  '{"db_password":{"value":"«sunshine»","type":"string"}}',
  '{"args":["--token","«made-up-word»","--port","8080"]}',
  '{"values":[["Service","Password","Owner"],["Mail","«sunshine»","ann"],["Shop","«moonlight»","bob"]]}',
  '{"columns":["password","id"],"rows":[["«sunshine»",1]]}',
  `["${BEGIN}","«${BODY}»","«c2Vjb25k»","${END}"]`,
];

test.each([
  ...IN_JSON,
  "DB_PASSWORD=«ab&made-up»\nGITHUB_TOKEN=«madeupvalue»\nDB_USER=ann",
  "db:\n  password: «sunshine» # old\n  secret: '«it''s2good»'\n  port: 1",
  "password: «correct horse battery staple»",
  "password: |\n  «made-up\n  word»\nuser: ann",
  "- name: DB_PASSWORD\n  value: «sunshine»\n- name: DB_USER\n  value: ann",
  "password: ${DB_PASSWORD:-«sunshine»}",
  '<db><password>«sunshine»</password><add key="ApiKey" value="«moonlight»"/><user name="ann" password="«starlight»"/></db>',
  "<key>Password</key>\n<string>«sunshine»</string>",
  'user,password,role\r\nann,«sunshine»,cook\r\nbob,"«moon,light»",baker\r\n',
  "| user | API key |\n|---|---|\n| ann | `«made-up-word»` |",
  "USER   PASSWORD\nann    «sunshine»\n",
  "Uid=ann;Pwd=«sunshine»;Port=1",
  "https://a.test/?token=«abcdefghij»&page=2",
  "postgres://app:«made#upXy9»@db.test/app",
  "Cookie: theme=dark; session=«abc123def456»",
  "**Password:** «Inb0und#Files», and the password for the router is «tealKettle_64».",
  `curl -H 'X: «ghp_${"a1B2".repeat(9)}»' -u ann:«sunshine» https://a.test`,
  "mysql -u root -p«Gr4nite» shop",
  "const secret = process.env.JWT_SECRET || '«sunshine»';",
  "CREATE ROLE ann WITH PASSWORD '«sunshine»';",
  '{"access_token":"«opaque»',
  `key: |\n  «${BEGIN}\n  ${BODY}\n  SECOND${BODY}»\nuser: ann`,
  `PRIVATE_KEY=«${BEGIN}\n${BODY}\n${END}»\nUSER=ann`,
  `token=«${"a1B2".repeat(200)}» user=ann`,
  "POSTGRES_PASSWORD: «postgres»\nimage: postgres",
])("takes the secrets out of %j", (marked) => {
  const [sent, arrived] = sides(marked);
  expect(conceal(sent)).toBe(arrived);
});

test.each(IN_JSON)("and out of the data %s", (marked) => {
  const [sent, arrived] = sides(marked).map((json) => JSON.parse(json));
  expect(conceal({ data: sent })).toEqual({ data: arrived });
});

test("JSON in a text stays JSON, however its secrets are named and laid out", () => {
  const name = fc.constantFrom(
    "password",
    "token",
    "key",
    "name",
    "value",
    "secret",
    "Cookie",
    "columns",
    "rows",
    "--token",
    "id",
  );
  const words = [
    "Rye4Spelt77",
    "password=a1b2c3d4",
    "password: |\n  a\n",
    'a"b\\',
    "user,password\nann,rye",
    "token: '",
    "postgres://a:b",
    "@c",
    "curl -u a:",
  ];
  const leaf = fc.oneof(name, fc.constantFrom(...words, BEGIN, BODY, null, true, 123456, -1.5e30, 1e21));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie("value"), { maxLength: 4 }),
      fc.dictionary(name, tie("value"), { maxKeys: 4 }),
    ),
  }));
  fc.assert(
    fc.property(
      value,
      fc.constantFrom(0, 2),
      (data, indent) => void JSON.parse(conceal(JSON.stringify([data], null, indent))),
    ),
    { ...SEEDED, numRuns: SEEDED.numRuns * 10 },
  );
});

test("a number that is a password leaves JSON valid", () => {
  expect(conceal('{"password": 123456, "token": 123456}')).toBe(
    '{"password": "[redacted]", "token": "[redacted]"}',
  );
});

test.each([
  `password: string;`,
  `password: str`,
  `  password: password,`,
  `def f(password=None, token=token):`,
  `const token = await getToken();`,
  `self.password = password`,
  `    password = raw`,
  `{"next_page_token":"CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA"}`,
  `{"nextToken":"abc123def456ghi789"}`,
  `max_tokens: 4096`,
  `{"token":"identifier"}`,
  `{"token":"color-primary"}`,
  `{"token":"font-body-md-400"}`,
  `{"token":"color-text-primary"}`,
  `{"token":"USDC"}`,
  `{"key":"PROJ-123"}`,
  `{"password":{"type":"string","description":"The password"}}`,
  `Password: required`,
  `Enter password: `,
  `password: The password of the user.`,
  `token: number`,
  `PWD=/home/ann`,
  `secretName: db-creds`,
  `secret: false`,
  `password: \${DB_PASSWORD}`,
  `{"password":"Password must be 8 characters"}`,
  `"password": "Mot de passe"`,
  `password: { type: String }`,
  `type T = { secret: Secret; token: AccessToken }`,
  `token: AccessToken`,
  `  apiKey: ApiKey`,
  `password: varchar(255)`,
  `password: Optional[str] = None`,
  `pass: 12\nfail: 0`,
  `PASS: TestFoo_Bar2 (0.00s)`,
  `--- PASS: TestLogin2FA (0.00s)`,
  `PASS src/Login2.test.ts`,
  `Failed password for invalid user admin123 from 10.0.0.1`,
  `password expired: 2024-01-01`,
  `secret "db-creds" not found`,
  `password: Joi.string()`,
  `token_type: Bearer`,
  `password_min_length: 12`,
  `Reset password: https://a.test/x`,
  `error: invalid token: unexpected`,
  `Invalid password: too short`,
  `token: ghost`,
  `password: bcrypt`,
  `{"cookie":"chocolate"}`,
  `secrets: inherit`,
  `id-token: write`,
  `{"name":"password","type":"password","value":""}`,
  `password\tvarchar\tNO`,
  `{"ETag":"\\"9bb58f26192e4ba00f01e2e7b136bbd8\\"","Key":"a/9bb58f26192e4ba00f01e2e7b136bbd8.png"}`,
  `{"Key":"uploads/Ab3dE6gH9jK2mN5pQ8sT1vW4yZ7aB3dE6"}`,
  `{"pageToken":"x1y2z3a4b5c6","cursor":"Y3Vyc29yOnYyOpHOABCD"}`,
  `client_secret: clientSecret`,
  `password: pwd`,
  `  secret: input`,
  "https://shop.test,2024-01-01T10:00:00,paid,ann@shop.test",
  "secretAccessKey: string;\nregion: string;\nbucket: string;",
  '{"registry-auth-token":"^5.0.2"}',
  '["x-api-key","x-auth-token","one-time-code"]',
  "input('Password: ') + name + ' end'",
])("leaves %j", (text) => {
  expect(conceal(text)).toBe(text);
  if (/^[[{]"/.test(text)) expect(conceal({ data: JSON.parse(text) })).toEqual({ data: JSON.parse(text) });
});

test.each([
  "pin: |\n  «made-up»\n",
  "PIN=«ab&made-up»\n",
  "pin=«Bearer made-up» next",
  '[{"name":"pin","value":"«a»"}]',
  "user,pin\nann,«a»",
  "<pin>«a»</pin>",
])("a listed name counts in %j", (marked) => {
  const [sent, arrived] = sides(marked);
  expect([redact({ keys: "pin", secrets: false }).conceal(sent), conceal(sent)]).toEqual([arrived, sent]);
});

test("of secrets that a model has planted without seeing the rules, 95% go, and nothing beside them", () => {
  // The file is packed so that no scanner takes its made-up keys for real ones.
  const cases = JSON.parse(gunzipSync(readFileSync(join(ROOT, "fixtures/planted-secrets.json.gz"))));
  const shown = cases.map(({ text }) => conceal(text));
  const all = (list, isWanted) =>
    cases.flatMap((each, index) => each[list].filter((part) => isWanted(shown[index].includes(part))));
  expect(
    all("secrets", (isThere) => !isThere).length / all("secrets", () => true).length,
  ).toBeGreaterThanOrEqual(0.95);
  expect(all("keep", (isThere) => !isThere)).toEqual([]);
  expect(cases.filter(({ secrets, text }, index) => secrets.length === 0 && shown[index] !== text)).toEqual(
    [],
  );
});

test("it changes nothing in the packages' source or the manual", () => {
  const files = ["packages", "docs"].flatMap((folder) => sourcesIn(join(ROOT, folder)));
  const texts = files.map((file) => [file, readFileSync(file, "utf8")]);
  expect(files.length).toBeGreaterThan(400);
  expect(texts.filter(([, text]) => conceal(text) !== text).map(([file]) => file)).toEqual([]);
});

function sourcesIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return /^(?:dist|node_modules|\..*)$/.test(entry.name) ? [] : sourcesIn(path);
    return /(?<!\.test)\.ts$|(?<!README)\.md$/.test(entry.name) ? [path] : [];
  });
}
