"""Publishing as docs/publishing.md says, with oras, cosign and a registry that wants a login."""

import json
import os
import re
import shutil
import subprocess

from support import NOTEDOCK, PATIENCE, PROJECT, STATE, Scratch, free_port, until

FIXTURES = PROJECT / "tests/fixtures/dist"
# `secret`, for the user `ana`.
PASSWORDS = "ana:$2y$05$notedocknotedocknotedew0W1uQDLcqOkRUCbFLb7GF5j.Zxa8sO\n"


class Registry(Scratch):
    has_tls = False

    def setUp(self) -> None:
        super().setUp()
        self.host = f"127.0.0.1:{free_port()}"
        self.make_certificate()
        (self.folder / "passwords").write_text(PASSWORDS)
        tls = {"certificate": str(self.folder / "cert.pem"), "key": str(self.folder / "key.pem")}
        config = {
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": str(self.folder / "registry")}},
            "http": {"addr": self.host, "tls": tls if self.has_tls else {}},
            "auth": {"htpasswd": {"realm": "test", "path": str(self.folder / "passwords")}},
        }
        (self.folder / "registry.yml").write_text(json.dumps(config))
        log = self.folder / "registry.log"
        self.server = self.start(
            ["docker-registry", "serve", str(self.folder / "registry.yml")], log
        )
        until(lambda: "listening on" in log.read_text() or None, self.server, log)
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "COSIGN_PASSWORD": "",
            "SSL_CERT_FILE": str(self.folder / "cert.pem"),
        }
        shutil.copy(FIXTURES / "echo.wasm", self.folder / "todo.wasm")
        plain = "" if self.has_tls else "--plain-http"
        self.shell(f"oras login {plain} {self.host} --username ana --password secret")

    def shell(self, script: str, succeeds: bool = True) -> str:
        own = f'notedock() {{ "{NOTEDOCK}" --config config.toml --state-dir "{STATE.name}" "$@"; }}'
        ran = subprocess.run(
            ["bash", "-euc", f"{own}\n{script}"],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        self.assertEqual(ran.returncode == 0, succeeds, f"{script}\n{ran.stdout}{ran.stderr}")
        return ran.stdout + ran.stderr

    def documented(self, start: str) -> str:
        """The block of commands in the docs that starts so, for this registry."""
        blocks = re.findall(r"```sh\n(.*?)```", (PROJECT / "docs/publishing.md").read_text(), re.S)
        (block,) = (str(block) for block in blocks if block.startswith(start))
        if not self.has_tls:
            block = block.replace("oras push", "oras push --plain-http")
            block = block.replace("oras resolve", "oras resolve --plain-http")
        return block.replace("registry.example.com", self.host)

    def refused(self, script: str, why: str) -> None:
        before = (self.folder / "config.toml").read_text()
        self.assertIn(why, self.shell(script, succeeds=False))
        self.assertEqual((self.folder / "config.toml").read_text(), before)


class Signatures(Registry):
    def test_a_bundle(self) -> None:
        self.publish_install_and_update(self.documented("cosign sign "))

    def test_the_older_format(self) -> None:
        sign = self.documented("cosign sign ")
        older = "--new-bundle-format=false --use-signing-config=false --tlog-upload=false"
        self.publish_install_and_update(sign.replace("--signing-config private.json", older))

    def publish_install_and_update(self, sign: str) -> None:
        push, add = self.documented("oras push"), self.documented("notedock plugin add oci")
        self.shell(self.documented("cosign generate-key-pair") + push)
        self.refused(add, "it has no signature")
        self.shell("cosign generate-key-pair --output-key-prefix foreign")
        self.shell(sign.replace("cosign.key", "foreign.key"))
        self.refused(add, "no valid signature")
        self.shell(sign)
        self.assertIn("signed by the key", self.shell(add))

        shutil.copy(FIXTURES / "plain.wasm", self.folder / "todo.wasm")
        self.shell(push)
        self.refused("notedock plugin update --yes", "it has no signature")
        self.shell(sign)
        self.refused("notedock plugin update", "+ need files")
        self.shell("notedock plugin update --yes")

        shutil.rmtree(self.folder / ".docker")
        self.refused("notedock plugin update", "docker login")
        self.server.terminate()
        self.assertIn("3.5", self.shell("notedock call divide dividend=7"))

    def test_a_file_that_is_signed_where_it_lies(self) -> None:
        self.shell(
            self.documented("cosign generate-key-pair") + self.documented("cosign sign-blob")
        )
        self.shell("notedock plugin add todo.wasm --key cosign.pub")
        shutil.copy(FIXTURES / "plain.wasm", self.folder / "todo.wasm")
        self.refused("notedock plugin update --yes", "no valid signature")


class OwnCertificate(Registry):
    has_tls = True

    def test_it_counts_once_the_system_trusts_it(self) -> None:
        self.shell(self.documented("oras push"))
        add = f"notedock plugin add oci://{self.host}/ana/todo:1"
        self.refused(f"unset SSL_CERT_FILE; {add}", "certificate")
        self.assertIn("unsigned", self.shell(add))

        url = f"https://{self.host}/"
        self.refused(f"unset SSL_CERT_FILE; notedock plugin add {url}a.wasm", "certificate")
        self.refused(f"notedock plugin add {url}a.wasm", "404")

        self.shell(f"notedock plugin add {FIXTURES}/plain.wasm --grant http={url}")
        get = f"notedock call get url={url} times=[0,0,0]"
        self.refused(f"unset SSL_CERT_FILE; {get}", "TlsCertificateError")
        self.shell(get)
