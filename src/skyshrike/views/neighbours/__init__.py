"""What stations say of their addresses, in ARP and DHCP. Plain Python: such packets are few."""
