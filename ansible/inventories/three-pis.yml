# Two Pi Zeros and a Pi 4, as in Ramakrishna et al. (2024). Copy this, and put in your own addresses.
all:
  vars:
    ansible_user: pi
  hosts:
    zero-1: {ansible_host: 192.0.2.11}
    zero-2: {ansible_host: 192.0.2.12}
    pi4: {ansible_host: 192.0.2.13}

publishers:
  hosts:
    zero-1:
      # The SoC's own thermometer needs no wiring. Others: ds18b20, iio, simulated.
      cipherhop_source: {source: thermal}
gateways:
  hosts:
    zero-2:
brokers:
  hosts:
    pi4:
fog:
  hosts:
    pi4:
monitoring:
  hosts:
    pi4:
