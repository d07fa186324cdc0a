"""Servers' answers to a login, in the protocols that give them in the clear."""

from skyshrike.decode.forms import GET, recognise_form
from skyshrike.decode.records import Content
from skyshrike.kernels.jit import Record, step
from skyshrike.kernels.wire import Bytes, find, pattern, read_u32_be, read_u32_le, word

MIN_BYTES = 12
SSH = word(b"SSH-")
HTTP = word(b"HTTP")
RTSP = word(b"RTSP")
END_OF_HEADERS = word(b"\r\n\r\n")
STATUS_AT = 8
UNAUTHORISED = word(b" 401")
OK = word(b" 200")

FTP_REFUSED = word(b"530 ")
FTP_ACCEPTED = word(b"230 ")
SMTP_REFUSED = word(b"535 ")
SMTP_ACCEPTED = word(b"235 ")
POP_REFUSED = word(b"-ERR")
POP_PORT = 110
IMAP_PORT = 143
IMAP_REFUSED = pattern(b" NO [AUTH")
TELNET_PORTS = (23, 2323)
TELNET_REFUSED = pattern(b"ogin incorrect")

SMB2 = word(b"\xfeSMB")
SMB2_STATUS_AT = 12
SMB1 = word(b"\xffSMB")
SMB1_STATUS_AT = 9
LOGON_FAILURE = 0xC000006D
MYSQL_ACCESS_DENIED = word(b"\xff\x15\x04#")
POSTGRES_PORT = 5432
POSTGRES_BAD_PASSWORD = pattern(b"C28P01\0")


@step
def recognise_login(payload: Bytes, packet: Record) -> Content:
    if len(payload) < MIN_BYTES:
        return Content.UNKNOWN
    first, second, port = read_u32_be(payload, 0), read_u32_be(payload, 4), packet.source_port
    if first == SSH:
        return Content.SSH_BANNER
    if recognise_form(payload, packet) == Content.PASSWORD:
        return Content.PASSWORD
    if first == GET:
        cut_short = len(payload) < packet.payload_bytes
        whole = cut_short or read_u32_be(payload, len(payload) - 4) == END_OF_HEADERS
        return Content.HTTP_REQUEST if whole else Content.UNKNOWN

    status = read_u32_be(payload, STATUS_AT) if first == HTTP or first == RTSP else 0
    if status == OK or first == FTP_ACCEPTED or first == SMTP_ACCEPTED:
        return Content.LOGIN_ACCEPTED
    smb_status_at = SMB2_STATUS_AT if second == SMB2 else SMB1_STATUS_AT if second == SMB1 else 0
    refused = (
        status == UNAUTHORISED
        or first == FTP_REFUSED
        or first == SMTP_REFUSED
        or second == MYSQL_ACCESS_DENIED
        or (
            0 < smb_status_at <= len(payload) - 4
            and read_u32_le(payload, smb_status_at) == LOGON_FAILURE
        )
        or (port == POP_PORT and first == POP_REFUSED)
        or (port == IMAP_PORT and find(payload[:32], IMAP_REFUSED) >= 0)
        or (port == POSTGRES_PORT and find(payload[:32], POSTGRES_BAD_PASSWORD) >= 0)
        or (
            (port == TELNET_PORTS[0] or port == TELNET_PORTS[1])
            and find(payload[:32], TELNET_REFUSED) >= 0
        )
    )
    return Content.LOGIN_REFUSED if refused else Content.UNKNOWN
