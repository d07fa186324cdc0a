%YAML 1.1
---
# Suricata as a bare flow meter: the least work that still counts every packet in a flow.
outputs:
  - eve-log: {enabled: yes, filetype: regular, filename: eve.json, types: [flow]}
runmode: single  # on two cores, handing packets to workers (autofp) costs more than it gains
pcap-file: {checksum-checks: no}
flow: {memcap: 2gb, hash-size: 1048576}
stream:
  memcap: 2gb
  checksum-validation: no
  reassembly: {memcap: 2gb, depth: 1, raw: no}
stats: {enabled: no}
unix-command: {enabled: no}
app-layer:
  protocols:
    http: {enabled: no}
    ftp: {enabled: no}
    smtp: {enabled: no}
    tls: {enabled: no}
    ssh: {enabled: no}
    imap: {enabled: no}
    smb: {enabled: no}
    dcerpc: {enabled: no}
    dns: {enabled: no}
    nfs: {enabled: no}
    ntp: {enabled: no}
    tftp: {enabled: no}
    ike: {enabled: no}
    krb5: {enabled: no}
    quic: {enabled: no}
    dhcp: {enabled: no}
    snmp: {enabled: no}
    sip: {enabled: no}
    rfb: {enabled: no}
    mqtt: {enabled: no}
    telnet: {enabled: no}
    rdp: {enabled: no}
    http2: {enabled: no}
    bittorrent-dht: {enabled: no}
