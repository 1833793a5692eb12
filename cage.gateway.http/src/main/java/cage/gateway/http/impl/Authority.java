package cage.gateway.http.impl;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.cert.CertificateEncodingException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1Encoding;
import org.bouncycastle.asn1.ASN1Integer;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.DERBitString;
import org.bouncycastle.asn1.DERGeneralizedTime;
import org.bouncycastle.asn1.DEROctetString;
import org.bouncycastle.asn1.DERSequence;
import org.bouncycastle.asn1.DERUTCTime;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x509.AuthorityKeyIdentifier;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.ExtensionsGenerator;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.GeneralSubtree;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.asn1.x509.NameConstraints;
import org.bouncycastle.asn1.x509.SubjectKeyIdentifier;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.asn1.x509.TBSCertificate;
import org.bouncycastle.asn1.x509.Time;
import org.bouncycastle.asn1.x509.V3TBSCertificateGenerator;

/** One sandbox's certificate authority. Bouncy Castle encodes, and the JDK makes the keys and signs. */
final class Authority {
    /** The sandbox's trust cannot be changed once it runs, so nothing is renewed. */
    private static final Duration LIFE = Duration.ofDays(3650);

    /** The clock may be set back while the sandbox runs. */
    private static final Duration BACKDATING = Duration.ofDays(7);

    private static final int LONGEST_COMMON_NAME = 64;
    private static final String ECDSA_WITH_SHA256 = "1.2.840.10045.4.3.2";

    private final PrivateKey key;
    private final X509Certificate certificate;

    private Authority(PrivateKey key, X509Certificate certificate) {
        this.key = key;
        this.certificate = certificate;
    }

    static Authority create(Set<String> hosts) throws IOException, GeneralSecurityException {
        KeyPair keys = newKeys();
        // Verifiers look an issuer up by its name, and a nested sandbox trusts two of these.
        X500Name name =
                new X500Name("O=cage,CN=cage sandbox " + HexFormat.of().formatHex(idOf(keys.getPublic()), 0, 8));
        ExtensionsGenerator extensions = new ExtensionsGenerator();
        extensions.addExtension(Extension.basicConstraints, true, new BasicConstraints(0));
        extensions.addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign | KeyUsage.cRLSign));
        extensions.addExtension(Extension.nameConstraints, true, constraints(hosts));
        return new Authority(keys.getPrivate(), sign(name, keys.getPublic(), extensions, name, keys));
    }

    static Authority read(DataInputStream in) throws IOException, GeneralSecurityException {
        byte[] key = in.readNBytes(in.readUnsignedShort());
        return new Authority(
                KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(key)), decode(in.readAllBytes()));
    }

    void write(DataOutputStream out) throws IOException {
        byte[] encoded = key.getEncoded();
        out.writeShort(encoded.length);
        out.write(encoded);
        try {
            out.write(certificate.getEncoded());
        } catch (CertificateEncodingException e) {
            throw new IOException(e);
        }
    }

    X509Certificate certificate() {
        return certificate;
    }

    /** Returns a new key and its certificate for a server. */
    KeyStore.PrivateKeyEntry issue(String host) throws IOException, GeneralSecurityException {
        KeyPair keys = newKeys();
        ExtensionsGenerator extensions = new ExtensionsGenerator();
        extensions.addExtension(Extension.basicConstraints, true, new BasicConstraints(false));
        extensions.addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature));
        extensions.addExtension(
                Extension.subjectAlternativeName, false, new GeneralNames(new GeneralName(GeneralName.dNSName, host)));
        X509Certificate issued = sign(
                new X500Name(host.length() > LONGEST_COMMON_NAME ? "O=cage" : "O=cage,CN=" + host),
                keys.getPublic(),
                extensions,
                X500Name.getInstance(certificate.getSubjectX500Principal().getEncoded()),
                new KeyPair(certificate.getPublicKey(), key));
        return new KeyStore.PrivateKeyEntry(keys.getPrivate(), new X509Certificate[] {issued});
    }

    /**
     * A permitted name includes all beneath it, and a kind of name that is not mentioned is free. An exclusion wins, so the
     * names beneath a host stay permitted if another host is among them.
     */
    private static NameConstraints constraints(Set<String> hosts) {
        List<GeneralSubtree> permitted = new ArrayList<>();
        List<GeneralSubtree> excluded = new ArrayList<>();
        for (String host : hosts) {
            permitted.add(new GeneralSubtree(new GeneralName(GeneralName.dNSName, host)));
            String beneath = "." + host;
            if (hosts.stream().noneMatch(other -> other.endsWith(beneath))) {
                excluded.add(new GeneralSubtree(new GeneralName(GeneralName.dNSName, beneath)));
            }
        }
        for (int addressAndMask : new int[] {2 * 4, 2 * 16}) {
            excluded.add(new GeneralSubtree(
                    new GeneralName(GeneralName.iPAddress, new DEROctetString(new byte[addressAndMask]))));
        }
        return new NameConstraints(permitted.toArray(new GeneralSubtree[0]), excluded.toArray(new GeneralSubtree[0]));
    }

    private static X509Certificate sign(
            X500Name subject, PublicKey subjectKey, ExtensionsGenerator extensions, X500Name issuer, KeyPair issuerKeys)
            throws IOException, GeneralSecurityException {
        extensions.addExtension(Extension.extendedKeyUsage, false, new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth));
        // OpenSSL's strict mode, which is Python's default from 3.13, insists on both.
        extensions.addExtension(Extension.subjectKeyIdentifier, false, new SubjectKeyIdentifier(idOf(subjectKey)));
        extensions.addExtension(
                Extension.authorityKeyIdentifier, false, new AuthorityKeyIdentifier(idOf(issuerKeys.getPublic())));

        AlgorithmIdentifier algorithm = new AlgorithmIdentifier(new ASN1ObjectIdentifier(ECDSA_WITH_SHA256));
        Instant now = Instant.now();
        V3TBSCertificateGenerator fields = new V3TBSCertificateGenerator();
        fields.setSerialNumber(new ASN1Integer(new BigInteger(126, new SecureRandom()).setBit(126)));
        fields.setSignature(algorithm);
        fields.setIssuer(issuer);
        fields.setSubject(subject);
        fields.setStartDate(timeOf(now.minus(BACKDATING)));
        fields.setEndDate(timeOf(now.plus(LIFE)));
        fields.setSubjectPublicKeyInfo(SubjectPublicKeyInfo.getInstance(subjectKey.getEncoded()));
        fields.setExtensions(extensions.generate());
        TBSCertificate unsigned = fields.generateTBSCertificate();

        Signature signature = Signature.getInstance("SHA256withECDSA");
        signature.initSign(issuerKeys.getPrivate());
        signature.update(unsigned.getEncoded(ASN1Encoding.DER));
        return decode(new DERSequence(new ASN1Encodable[] {unsigned, algorithm, new DERBitString(signature.sign())})
                .getEncoded(ASN1Encoding.DER));
    }

    private static Time timeOf(Instant instant) {
        String text =
                DateTimeFormatter.ofPattern("uuuuMMddHHmmss'Z'", Locale.ROOT).format(instant.atOffset(ZoneOffset.UTC));
        return new Time(text.compareTo("2050") < 0 ? new DERUTCTime(text.substring(2)) : new DERGeneralizedTime(text));
    }

    private static KeyPair newKeys() throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(new ECGenParameterSpec("secp256r1"));
        return generator.generateKeyPair();
    }

    private static byte[] idOf(PublicKey key) throws GeneralSecurityException {
        return Arrays.copyOf(MessageDigest.getInstance("SHA-256").digest(key.getEncoded()), 20);
    }

    private static X509Certificate decode(byte[] encoded) throws GeneralSecurityException {
        return (X509Certificate)
                CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(encoded));
    }
}
