"""HAProxy in front of a daemon, with good certificates and with each kind of bad one."""

import contextlib
import ssl
import subprocess
import textwrap

from fleet import Balancer

NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
AUTHORITY = "basicConstraints=critical,CA:true"
LOOPBACK = "subjectAltName=DNS:localhost,IP:127.0.0.1"


def issue(folder, name, *extensions, by=None, days=2):
    """Writes NAME.key and NAME.crt. With no `by`, the certificate signs itself."""

    def openssl(arguments):
        subprocess.run(["openssl", *arguments.split()], cwd=folder, check=True, capture_output=True)

    (folder / f"{name}.ext").write_text("\n".join(extensions))
    signer = f"-CA {by}.crt -CAkey {by}.key" if by else f"-key {name}.key"
    openssl(f"req {NEW_KEY} -subj /CN={name} -keyout {name}.key -out {name}.csr")
    openssl(f"x509 -req -in {name}.csr {signer} -days {days} -extfile {name}.ext -out {name}.crt")
    return folder / f"{name}.crt"


def issue_all(folder):
    """Returns each server's chain of names, from its own."""
    issue(folder, "root", AUTHORITY)
    issue(folder, "other_root", AUTHORITY)
    issue(folder, "middle", AUTHORITY, by="root")
    issue(folder, "good", LOOPBACK, "extendedKeyUsage=serverAuth", by="middle")
    issue(folder, "other_name", "subjectAltName=DNS:other.test,IP:127.0.0.2", by="root")
    issue(folder, "expired", LOOPBACK, by="root", days=-1)
    issue(folder, "client_only", LOOPBACK, "extendedKeyUsage=clientAuth", by="root")
    issue(folder, "forged", LOOPBACK, by="other_name")
    issue(folder, "self_signed", LOOPBACK, AUTHORITY)
    chains = {name: [name] for name in ("other_name", "expired", "client_only", "self_signed")}
    good = ["good", "middle"]
    return chains | dict(good=good, tls_1_2=good, forged=["forged", "other_name"])


def write_authorities(folder):
    root, other = ((folder / f"{name}.crt").read_text() for name in ("root", "other_root"))
    untidy = folder / "zürich bundle.pem"
    text = f"{other}\nOur own:\n{textwrap.indent(root, '    ')}".rstrip()
    untidy.write_text(text, encoding="utf-8-sig", newline="\r\n")
    (folder / "root.cer").write_bytes(ssl.PEM_cert_to_DER_cert(root))
    files = dict(CA="root.crt", OTHER_CA="other_root.crt", SELF_SIGNED="self_signed.crt")
    files |= dict(DER_CA="root.cer")
    return {name: str(folder / file) for name, file in files.items()} | dict(
        CA_TEXT=root, FOLDER=str(folder)
    )


@contextlib.contextmanager
def serving_tls(folder, daemon):
    """Gives the environment that tests/client/tls_test.c reads."""
    chains = issue_all(folder)
    settings = write_authorities(folder) | dict(PLAIN_PORT=str(daemon.port))
    with contextlib.ExitStack() as servers:
        for name, chain in chains.items():
            parts = [f"{each}.crt" for each in chain] + [f"{chain[0]}.key"]
            pem = folder / f"{name}.pem"
            pem.write_text("".join((folder / part).read_text() for part in parts))
            balancer = Balancer(
                folder, [daemon] * 3, only_tls_1_2=name == "tls_1_2", TERRAIN_CERTIFICATE=str(pem)
            )
            settings[f"{name.upper()}_PORT"] = str(servers.enter_context(balancer).tls_port)
        yield settings
