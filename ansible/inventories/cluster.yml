# A fleet on an MQTT 5 cluster that you already run. Devices are dealt out among the gateways.
all:
  vars:
    ansible_user: pi
    cipherhop_settings:
      brokers:
        cluster:
          external: true
          host: mqtt.example.com
          tls_port: 8883
          username: site-7
          password: "{{ lookup('env', 'MQTT_PASSWORD', default=undef('set MQTT_PASSWORD')) }}"

publishers:
  hosts:
    sensor-[01:30].example.com:
  vars:
    cipherhop_source: {source: ds18b20}
gateways:
  hosts:
    edge-[1:3].example.com:
fog:
  hosts:
    office.example.com:
