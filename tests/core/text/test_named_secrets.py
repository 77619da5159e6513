"""A secret is known by its name, flag, header or position. In each case, «this» must go and the rest stay."""

import re

import pytest

from compile_wiki.core.text.redact import Redactor

redact = Redactor()

SECRETS = r'''
SMTP_PASS=«Autumn.Leaf77»
REDIS_PASSWORD_REPLICA=«p(9x!Lq»
ADMIN_PASSWORD: «GreenTigerKettle»
mysql://u:«ab/cd+ef@x»@db/x
postgres://app:«123/ab#c?d»@db.example.com/shop?user=a@b.org
https://«a1b2c3d4e5f6a7b8c9d0e1f2»@errors.example.com/4
app:«w@lnut/9»@tcp(db:3306)/shop
jdbc:oracle:thin:scott/«tigerlily»@db:1521/x
jdbc:sqlserver://db;user=sa;password=«moss pond»;encrypt=true
Driver=x;UID=sa;PWD=«moss7»;User Id=3
MAIL_PASSWORD=«abcd efgh ijkl mnop»
DB_PASSWORD=«Tiger(Kettle)»
DB_PASSWORD=«[moss]pond7»
DB_PASSWORD=«$tr0ng&moss;pond»
DB_PASSWORD=«moss"pond»
DB_PASSWORD=«/9xQmoss»
DB_PASSWORD=«{moss7pond»
DB_PW=«moss\ pond» ./run.sh
export JWT_SECRET=«my_jwt_secret»
export DB_PASSWORD='«it'\''s moss»'
export DB_PASSWORD='«$uperman»'
STRIPE_KEY=«mosspondfern»
GITHUB_TOKEN_CI=«mosspond»
RAILS_MASTER_KEY=«mosspond»
NEO4J_AUTH=«neo4j/mosspond»
APP_KEY=«base64:bW9zcw==»
PGPASSWORD=«moss» psql shop
docker run -e MYSQL_ROOT_PASSWORD=«moss» -p 3306:3306 mysql
docker run -e "DB_PASSWORD=«moss pond»" app
  - POSTGRES_PASSWORD=«mysecretpassword»
DB_PASSWORD=${DB_PASSWORD:-«mosspond»}
password: ${DB_PASSWORD:«mosspond»}
ENV DB_PASSWORD «mosspond»
set -x API_TOKEN «mosspond»
setx API_TOKEN "«mosspond»"
$env:DB_PASSWORD = "«moss»"
DB_PASSWORD ?= «mosspond»
PRIVATE_KEY="«moss⏎pond»"⏎PORT=1
password: «correct horse battery staple» # old
passphrase: «open the pod bay doors»
password: «Autumn.Leaf»
password: «moss[pond]7»
password: «482913»
password: '«it''s moss»'
password: &db «mosspond»
password: !!str «1234»
password:⏎  «mosspond»⏎port: 1
  token: |⏎    «moss⏎    pond»⏎  port: 1
api_keys:⏎  - «mosspond»⏎  - «fernleaf»
api_keys = ["«mosspond»", "«fernleaf»"]
db: {user: app, password: «mosspond», port: 1}
- name: API_KEY⏎  value: «mosspond»⏎- name: MODE⏎  value: fast
- name: DB_PASS⏎  value: >-⏎    «mosspond»
- {name: DB_PASSWORD, value: «mosspond»}
[{"name": "DB_PASSWORD", "value": "«moss»"}, {"name": "MODE", "value": "fast"}]
{"value": "«moss»", "key": "api_token"}
kind: Secret⏎metadata:⏎  name: db⏎data:⏎  dsn: «bW9zcw==»
ParameterKey=DBPassword,ParameterValue=«mosspond»
aws ssm put-parameter --name /prod/db/password --value «mosspond»
aws configure set aws_secret_access_key «moss/pond»
npm config set //registry.example.com/:_authToken «mosspond»
//registry.example.com/:_password=«bW9zcw==»
_auth=«bW9zczpwb25k»
{"auths": {"r.example.com": {"auth": "«bW9zczpwb25k»"}}}
{"password":⏎  "«mosspond»"}
{"pin": «4821», "page": 2}
password = """«⏎moss pond⏎»"""
[db]⏎password = «moss pond»⏎token = «mosspond»
spring.datasource.password=«Moss.pond»
-Djavax.net.ssl.keyStorePassword=«mosspond»
<wsse:Password Type="text">«mosspond»</wsse:Password>
<password><![CDATA[«moss<pond»]]></password>
<property name="password" value="«moss»"/>
<entry key="db.password">«mosspond»</entry>
<name>fs.secret.key</name>⏎<value>«mosspond»</value>
<key>APIToken</key>⏎<string>«mosspond»</string>
<user name="a" password="«moss»" roles="b"/>
var dbPassword string = "«moss»"
jwtKey := []byte("«moss»")
char password[] = "«moss»";
#define WIFI_PASSWORD "«moss pond»"
val apiKey: String? = "«moss»"
source.setPassword("«moss»");
props.put("password", "«moss»");
const secret = process.env.JWT_SECRET || "«moss»";
key = os.getenv("API_KEY") or "«moss»"
if password == "«moss»":
User(name=ann, password=«mosspond», admin=true)
HTTPBasicAuth("ann", "«moss»")
smtp.login("ann@example.com", "«moss»")
new NetworkCredential("ann", "«moss»")
ALTER USER app WITH ENCRYPTED PASSWORD '«moss»';
CREATE USER a IDENTIFIED WITH mysql_native_password BY '«moss»';
SET PASSWORD FOR 'a'@'%' = '«moss»';
CREATE LOGIN a WITH PASSWORD = N'«moss»';
Authorization: ApiKey «mosspond»
Authorization: «mosspond»
-H 'Authorization: SSWS «moss»' example.com
Authorization: Digest «username="a", response="moss"»
Authorization: AWS4-HMAC-SHA256 «Credential=a/b, SignedHeaders=host;date, Signature=moss»
{"Authorization": "Bearer «moss»"}
req.Header.Set("Authorization", "Bearer «moss»")
proxy_set_header Authorization "Basic «bW9zcw==»";
curl -H "X-Api-Key: «moss»" -H "PRIVATE-TOKEN: «pond»" example.com
curl -H "X-Auth-Key: «mosspond»" example.com
Cookie: sid=«moss»; csrf=«pond»
Set-Cookie: sid=«moss»; Path=/; HttpOnly
curl -b 'sid=«moss»' example.com
curl -d 'user=a&password=«moss»&go=1' example.com
curl example.com \⏎  --user \⏎  ann:«moss»
curl -su ann:'«moss pond»' example.com
machine example.com login ann password «moss»
*:*:*:postgres:«mosspond»
db.example.com:5439:*:ann:«moss\:pond»
requirepass «mosspond»
redis-cli CONFIG SET requirepass «mosspond»
mysql -h db \⏎  -p'«moss pond»' shop
mongosh -u ann -p «moss»
sqlcmd -S db -U sa -P «moss»
ldapsearch -D cn=a -w «moss»
smbclient //h/s -U ann%«moss»
htpasswd -bc users ann «moss»
rabbitmqctl add_user ann «moss»
7z a -p«moss» a.7z
ssh-keygen -t ed25519 -N '«moss pond»'
echo «moss» | sudo -S true
echo '«ann:moss»' | chpasswd
docker login --password-stdin <<< "«moss»"
gh secret set DEPLOY --body "«moss»"
kubectl create secret generic db --from-literal=password=«moss»
helm install db --set auth.rootPassword=«moss»,auth.database=shop
nmcli dev wifi connect home password «mosspond»
mysqladmin -u root password '«moss»'
run(["tool", "--password", "«moss»"])
args:⏎  - --password⏎  - «mosspond»
tool --api-key «moss» --verbose
wpa_passphrase=«moss pond»
The password for staging is «Moss.pond7».
Login: ann, password: «mosspond»
Password: «mosspond»
API key: «mosspond»
password: «SuperSecret»
db.password=«my_secret»
GH_PAT=«mosspond»
SESSION_COOKIE=«mosspond»
SetEnv DB_PASSWORD «mosspond»
<Password value="«moss»"/>
CREATE ROLE a PASSWORD $$«moss»$$;
password: str = Field(default="«moss»")
jwt.sign(payload, "«moss»")
'''

HARMLESS = r"""
DB_PASSWORD=⏎PORT=1
DB_PASSWORD="${DB_PASSWORD:?set it}"
echo "${API_TOKEN:+set}"
PASSWORD_HASH_ALGORITHM=bcrypt
SSH_KEY=~/.ssh/id_ed25519
CACHE_KEY=orders
TOKEN=$(cat token.txt)
API_KEY = os.environ["API_KEY"]
SECRET_KEY = config("SECRET_KEY")
password = input("Password: ")
password = getpass.getpass()
self.token = token
def connect(user, password=None):
const token = await getToken();
password: z.string().min(8),
password: !secret db_password
password: *db_password
token: Optional[str]
	Token    string `json:"token"`
secretName: shop-tls
secrets:⏎  - db_password
secrets: inherit
fields = ["password", "email"]
parser.add_argument("--token", "-t")
    password: The password of the user.
failed to refresh token: context canceled
invalid password: too short
proxy_pass http://app;
tests: 12 pass, 0 fail
{"pass": 12, "fail": 0}
Authorization: Bearer ${TOKEN}
Authorization: required for all routes
Set the Authorization header.
docker run --name mongo -p 27017:27017 mongo
git checkout -b login && mkdir -p out
docker login -u ann --password-stdin registry.example.com
git push -u origin main
curl -u "$USER:$PASS" example.com
http://localhost:3000/users/a@example.com
ssh://git@example.com:22/a@b
ssh-keygen -N '' -f id
Run vault login first.
The net user growth was flat.
"""


@pytest.mark.parametrize("case", SECRETS.strip("\n").split("\n"))
def test_a_named_secret_goes_whole(case):
    case = case.replace("⏎", "\n")
    assert redact(re.sub("[«»]", "", case)) == re.sub("«[^»]*»", "[redacted]", case)


@pytest.mark.parametrize("case", HARMLESS.strip("\n").split("\n"))
def test_a_reference_or_a_look_alike_stays(case):
    case = case.replace("⏎", "\n")
    assert redact(case) == case
