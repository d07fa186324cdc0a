"""What stations say of their addresses, by ARP and DHCP."""
