"""Players' tokens, signed as a backend would, with a stock library."""

import time

import jwt


def sign(daemon, sub, key=None, algorithm="HS256", **claims):
    now = int(time.time())
    claims = dict(sub=sub, iat=now, exp=now + 600) | claims
    present = {name: value for name, value in claims.items() if value is not None}
    return jwt.encode(present, key or daemon.signing_key(), algorithm)


def log_in(daemon, sub, **claims):
    client = daemon.client()
    client.call("hello", token=sign(daemon, sub, **claims))
    return client
