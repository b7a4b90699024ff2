# Two sites, each with a gateway and a broker, feeding one fog node.
all:
  vars:
    ansible_user: pi
    cipherhop_settings:
      pipeline: {ciphers: [ascon-aead128], batch_seconds: 10}
      analysis: {minimum: -40, maximum: 85}

publishers:
  vars:
    cipherhop_source: {source: ds18b20, rate: 0.1}
  children:
    north_sensors:
      hosts:
        north-[01:20].example.com:
      vars:
        cipherhop_gateway: north.example.com
    south_sensors:
      hosts:
        south-[01:20].example.com:
      vars:
        cipherhop_gateway: south.example.com
gateways:
  hosts:
    north.example.com:
    south.example.com:
brokers:
  hosts:
    north.example.com:
    south.example.com:
    office.example.com:
fog:
  hosts:
    office.example.com:
monitoring:
  hosts:
    office.example.com:
