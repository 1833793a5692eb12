package cage.itest.manual;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPath;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import javax.xml.xpath.XPathNodes;
import org.w3c.dom.Document;
import org.w3c.dom.Node;

/** A Maven POM as it is written, with nothing inherited. */
record Pom(Document document) {
    /** What the POM leaves out is empty. */
    record Dependency(String group, String artifact, String version, String scope) {}

    static Pom read(Path file) throws Exception {
        return new Pom(
                DocumentBuilderFactory.newDefaultInstance().newDocumentBuilder().parse(file.toFile()));
    }

    static Pom ofModule(String name) throws Exception {
        return read(Page.PROJECT.resolve(name).resolve("pom.xml"));
    }

    String text(String path) throws XPathExpressionException {
        return xpath().evaluate(path, document);
    }

    List<Dependency> dependencies() throws XPathExpressionException {
        XPath xpath = xpath();
        List<Dependency> dependencies = new ArrayList<>();
        for (Node node : xpath.evaluateExpression("/project/dependencies/dependency", document, XPathNodes.class)) {
            dependencies.add(new Dependency(
                    xpath.evaluate("groupId", node),
                    xpath.evaluate("artifactId", node),
                    xpath.evaluate("version", node),
                    xpath.evaluate("scope", node)));
        }
        return dependencies;
    }

    private static XPath xpath() {
        return XPathFactory.newDefaultInstance().newXPath();
    }
}
