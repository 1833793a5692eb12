<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
    "https://checkstyle.org/dtds/configuration_1_3.dtd">
<!-- Rules that catch faults. Layout is the formatter's. Waive one with @SuppressWarnings("checkstyle:Rule"). -->
<module name="Checker">
  <module name="SuppressWarningsFilter"/>

  <module name="TreeWalker">
    <module name="SuppressWarningsHolder"/>

    <module name="AvoidStarImport"/>
    <module name="IllegalImport"/>
    <module name="RedundantImport"/>
    <module name="UnusedImports"/>
    <module name="OuterTypeFilename"/>

    <module name="CovariantEquals"/>
    <module name="EqualsHashCode"/>
    <module name="StringLiteralEquality"/>
    <module name="NoFinalizer"/>
    <module name="AvoidDoubleBraceInitialization"/>

    <module name="EmptyStatement"/>
    <module name="FallThrough"/>
    <module name="DefaultComesLast"/>
    <module name="NeedBraces"/>
    <module name="SimplifyBooleanExpression"/>
    <module name="UpperEll"/>
    <!-- An empty catch block says why, in a comment. -->
    <module name="EmptyCatchBlock"/>

    <module name="InvalidJavadocPosition"/>
    <module name="NonEmptyAtclauseDescription"/>
    <module name="TodoComment">
      <property name="format" value="\b(TODO|FIXME)\b"/>
    </module>

    <module name="MatchXpath">
      <property name="id" value="container"/>
      <property name="query" value="//CLASS_DEF[not(MODIFIERS/LITERAL_PUBLIC or MODIFIERS/ABSTRACT)]
          [OBJBLOCK/METHOD_DEF/MODIFIERS/ANNOTATION/IDENT[@text='Test']]"/>
      <message key="matchxpath.match" value="JUnit 4 passes over a test class that is not public."/>
    </module>
    <module name="IllegalImport">
      <property name="id" value="container"/>
      <property name="illegalPkgs" value="org.junit.jupiter, net.jqwik"/>
      <message key="import.illegal" value="Pax Exam runs JUnit 4 tests only: {0}"/>
    </module>
  </module>

  <!-- The rules with this id apply only to the tests that run in an OSGi framework. -->
  <module name="SuppressionSingleFilter">
    <property name="id" value="container"/>
    <property name="files" value="^(?!.*/cage/itest/(contract|platform)/)"/>
  </module>
</module>
