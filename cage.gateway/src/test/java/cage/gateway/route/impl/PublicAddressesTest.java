package cage.gateway.route.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.core.spi.AddressRange;
import io.netty.util.NetUtil;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Addresses are only judged here. */
class PublicAddressesTest {
    private static boolean isPublic(InetAddress address) {
        return PublicAddresses.contain(address, AddressRange.USUAL);
    }

    @ParameterizedTest
    @CsvSource({
        "0.0.0.0, false", "1.0.0.0, true",
        "9.255.255.255, true", "10.255.255.255, false",
        "100.63.255.255, true", "100.100.100.200, false",
        "100.128.0.0, true", "127.255.0.1, false",
        "168.63.129.16, false", "168.63.129.17, true",
        "169.254.169.254, false", "172.15.255.255, true",
        "172.31.255.255, false", "172.32.0.0, true",
        "192.0.0.192, false", "192.168.0.0, false",
        "198.19.255.255, false", "198.20.0.0, true",
        "223.255.255.255, true", "224.0.0.1, false",
        "255.255.255.255, false"
    })
    void anIpv4AddressIsJudgedAlikeInEachIpv6Form(String literal, boolean expected) throws UnknownHostException {
        InetAddress plain = NetUtil.createInetAddressFromIpAddressString(literal);
        assertThat(isPublic(plain)).isEqualTo(expected);
        String mapped = "00000000000000000000ffff*";
        String nat64 = "0064ff9b0000000000000000*";
        String sixToFour = "2002*00000000000000000001";
        for (String form :
                new String[] {mapped, nat64, sixToFour, "20010db80000000000005efe*", "20010db80000000002005efe*"}) {
            String hex = form.replace("*", HexFormat.of().formatHex(plain.getAddress()));
            assertThat(isPublic(Inet6Address.getByAddress(null, HexFormat.of().parseHex(hex), -1)))
                    .as(form)
                    .isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "::, false", "::1, false",
        "::cb00:7101, false", "::ffff:0:a00:1, false",
        "64:ff9b:1::cb00:7101, false", "2001::1, false",
        "2001:1::1, false", "2001:1ff::1, false",
        "2001:200::1, true", "2001:db8::1, true",
        "fd00:ec2::254, false", "fe80::1, false",
        "fec0::1, false", "ff02::1, false",
        "2002:cb00:7101::5efe:a00:1, false"
    })
    void onlyGlobalIpv6AddressesArePublic(String literal, boolean expected) {
        assertThat(isPublic(NetUtil.createInetAddressFromIpAddressString(literal)))
                .isEqualTo(expected);
    }
}
