"""What stations announce on the air: 802.11 management frames and Bluetooth advertisements."""
