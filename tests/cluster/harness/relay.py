"""A real SMTP server on loopback, which keeps the mail that it takes."""

import email
import email.policy
import socket
import ssl

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult


class Relay:
    """With a `certificate` it demands STARTTLS, and with a `password` a login. `refusals` are replies by address."""

    def __init__(self, certificate=None, password=None):
        self.mails, self.recipients, self.refusals = [], [], {}
        options = {}
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            options |= {"tls_context": context, "require_starttls": True}
        if password:
            options |= {
                "auth_required": True,
                "authenticator": lambda *it: AuthResult(success=it[-1].password == password.encode(), handled=False),
            }
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"smtp://127.0.0.1:{port}"
        self._controller = Controller(self, hostname="127.0.0.1", port=port, ready_timeout=60, **options)

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.recipients.append(envelope.rcpt_tos)
        return "250 OK"

    def subjects(self):
        return [mail["Subject"] for mail in self.mails]
